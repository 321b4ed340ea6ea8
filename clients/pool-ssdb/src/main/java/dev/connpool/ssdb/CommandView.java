package dev.connpool.ssdb;

import dev.connpool.client.Observations;
import dev.connpool.ssdb.internal.Servers;
import dev.connpool.ssdb.internal.SsdbCall;
import dev.connpool.ssdb.internal.protocol.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** A client's commands with a pair of codecs. Every call passes here: it is observed, sent, and its replies wrapped. */
record CommandView<K, V>(
        Servers servers, Observations observations, boolean staleReads, SsdbCodec<K> keyCodec, SsdbCodec<V> valueCodec)
        implements SsdbCommands<K, V> {

    @Override
    public SsdbReply request(String command, Object... arguments) {
        Request request = Request.of(command, arguments);
        return observations.observe(request.spec().name(), observation -> {
            boolean staleAllowed = staleReads && request.spec().readOnly();
            SsdbCall call = new SsdbCall(servers, request.spec().name(), staleAllowed, observation);
            List<byte[]> blocks = call.send(request);
            return new SsdbReply(command, call.server(), blocks).orThrow();
        });
    }

    @Override
    public SsdbPipeline<K, V> pipeline() {
        return new SsdbPipeline<>(this);
    }

    @Override
    public SsdbCommands<K, V> allowingStaleReads() {
        return new CommandView<>(servers, observations, true, keyCodec, valueCodec);
    }

    /** Runs a pipeline. The observer also sees what {@code check} throws. */
    List<SsdbReply> send(List<Request> requests, UnaryOperator<List<SsdbReply>> check) {
        return observations.observe("pipeline", observation -> {
            SsdbCall call = new SsdbCall(servers, "pipeline", staleReads && Request.areReads(requests), observation);
            List<List<byte[]>> blocks = call.sendAll(requests);
            List<SsdbReply> replies = new ArrayList<>(requests.size());
            for (int i = 0; i < requests.size(); i++) {
                replies.add(new SsdbReply(requests.get(i).command(), call.server(), blocks.get(i)));
            }
            return check.apply(List.copyOf(replies));
        });
    }
}
