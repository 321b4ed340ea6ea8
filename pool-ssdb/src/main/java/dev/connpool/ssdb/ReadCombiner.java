package dev.connpool.ssdb;

import dev.connpool.core.Lease;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Merges the waiting reads of one command. A read can be asked again, so every failure is a caller's own. */
final class ReadCombiner extends Combiner {
    static final List<String> COMMANDS = List.of("get", "hget", "zget");

    /** A leader does not download more than this for others. */
    static final int MAX_REPLY_BYTES = 4 << 20;

    private static final Duration PAUSE_AFTER_MISSES = Duration.ofMillis(100);
    private static final Duration PAUSE_AFTER_LARGE_REPLY = Duration.ofSeconds(30);

    /** Written under this. */
    private volatile long resumeAt = System.nanoTime();

    ReadCombiner(Exchanger exchanger, Duration patience) {
        super(exchanger, patience, true);
    }

    @Override
    boolean takes(Request request, int callers) {
        return System.nanoTime() - resumeAt >= 0;
    }

    @Override
    @Nullable
    SsdbReply serve(Lease<SsdbConnection> lease, List<Seat> group) {
        try {
            return exchanger.exchange(lease, group.get(0).request, connection -> share(group, connection));
        } catch (SsdbException e) {
            if (!(e.getCause() instanceof ReplyDecoder.OverBudget)) {
                throw e;
            }
            pause(PAUSE_AFTER_LARGE_REPLY);
            return null;
        }
    }

    /** Answers the followers, and returns replies of which the first is the leader's. */
    private List<List<byte[]>> share(List<Seat> group, SsdbConnection connection) throws IOException {
        group.removeIf(Seat::isClaimed);
        if (group.size() > 1) {
            List<List<byte[]>> replies = new Batch(
                            group.stream().map(seat -> seat.request).toList())
                    .attempt(requests -> connection.exchange(requests, MAX_REPLY_BYTES));
            int wasted = 0;
            for (int i = 1; i < group.size(); i++) {
                wasted += group.get(i).isClaimed() || replies.get(i).isEmpty() ? 1 : 0;
                group.get(i).answer(replies.get(i));
            }
            if (wasted > group.size() / 2 + 1) {
                pause(PAUSE_AFTER_MISSES); // Asking twice costs more than sharing saves.
            }
            if (!replies.get(0).isEmpty()) {
                return replies;
            }
        }
        return connection.exchange(List.of(group.get(0).request));
    }

    private synchronized void pause(Duration time) {
        long until = System.nanoTime() + time.toNanos();
        if (until - resumeAt > 0) {
            resumeAt = until;
        }
    }
}
