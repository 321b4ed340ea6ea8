package dev.connpool.ssdb;

import dev.connpool.core.Lease;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * Sends waiting writes as one pipeline. The server has a single writer, so none of them waits longer behind the others
 * than it would on a connection of its own.
 */
final class WriteCombiner extends Combiner {
    static final List<String> MERGING = List.of("set", "del");

    /** The other writes whose reply is a number, so that nobody downloads for another. */
    static final List<String> PIPELINED = List.of(
            "setx setnx expire incr decr hset hdel hincr hdecr zset zdel zincr zdecr qpush qpush_front qpush_back"
                    .split(" ", -1));

    static final int MAX_REQUEST_BYTES = 4 << 10;

    /** Fewer make groups that are too small for {@link Batch} to merge, and would gather for nothing. */
    static final int LEAST_CALLERS_TO_MERGE = 20;

    WriteCombiner(Exchanger exchanger, Duration patience, boolean merging) {
        super(exchanger, patience, merging);
    }

    @Override
    boolean takes(Request request, int callers) {
        return request.size() <= MAX_REQUEST_BYTES && (!merging || callers >= LEAST_CALLERS_TO_MERGE);
    }

    @Override
    SsdbReply serve(Lease<SsdbConnection> lease, List<Seat> group) {
        return exchanger.exchange(lease, group.get(0).request, connection -> share(group, connection));
    }

    private List<List<byte[]>> share(List<Seat> group, SsdbConnection connection) throws IOException {
        group.removeIf(seat -> !seat.claim());
        List<Request> requests = group.stream().map(seat -> seat.request).toList();
        if (requests.size() == 1) {
            return connection.exchange(requests);
        }
        try {
            int rivals = merging ? 0 : exchanger.pool().settings().maxActive();
            List<List<byte[]>> replies =
                    new Batch(requests).runInOrder(part -> connection.exchangeShared(part, rivals));
            for (int i = 1; i < group.size(); i++) {
                group.get(i).answer(replies.get(i));
            }
            return replies;
        } catch (IOException | RuntimeException | Error e) {
            group.forEach(seat -> seat.failure = e);
            throw e;
        }
    }
}
