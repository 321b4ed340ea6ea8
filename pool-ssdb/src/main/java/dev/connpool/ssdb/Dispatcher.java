package dev.connpool.ssdb;

import dev.connpool.core.CallObserver;
import dev.connpool.core.ConnectionPool;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Where every call of a client passes: it is observed, sent, and its replies are wrapped. */
record Dispatcher(ConnectionPool<SsdbConnection> pool, Exchanger exchanger, CallObserver observer) {
    /** Runs one command, and throws if the server refuses it. */
    SsdbReply send(Request request) {
        Verb verb = request.verb();
        return observed(verb.name(), () -> {
            List<byte[]> blocks = exchanger.run(verb.name(), verb.readOnly(), channel -> ask(channel, request));
            return reply(request, blocks).orThrow();
        });
    }

    /** Runs a pipeline on one connection, each command as it is. The observer also sees what {@code check} throws. */
    List<SsdbReply> send(List<Request> requests, UnaryOperator<List<SsdbReply>> check) {
        return observed("pipeline", () -> {
            boolean readOnly =
                    requests.stream().allMatch(request -> request.verb().readOnly());
            List<List<byte[]>> replies = exchanger.run("pipeline", readOnly, channel -> channel.exchange(requests));
            return check.apply(IntStream.range(0, requests.size())
                    .mapToObj(i -> reply(requests.get(i), replies.get(i)))
                    .toList());
        });
    }

    /** The server's own answer to a few commands can be wrong, so those take further requests. */
    private static List<byte[]> ask(RequestChannel channel, Request request) throws IOException {
        return switch (request.command()) {
            case "multi_get", "multi_hget", "multi_zget", "multi_exists", "multi_hexists", "multi_zexists" ->
                MultiKeyRead.ask(channel, request);
            case "zcount", "zsum", "zavg", "zremrangebyscore" -> ScoreRange.ask(channel, request);
            default -> channel.exchange(request);
        };
    }

    private SsdbReply reply(Request request, List<byte[]> blocks) {
        return new SsdbReply(request.command(), pool.server(), blocks);
    }

    private <R> R observed(String operation, Supplier<R> work) {
        try (CallObserver.Call call = observer.start(pool.name(), operation)) {
            call.server(pool.server());
            try {
                return work.get();
            } catch (RuntimeException | Error e) {
                call.failed(e);
                throw e;
            }
        }
    }
}
