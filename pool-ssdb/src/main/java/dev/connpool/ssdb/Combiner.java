package dev.connpool.ssdb;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Sends the reads of one command as one request, when their threads would all have to wait for a connection.
 *
 * <p>The first such caller leads: it waits in the pool, and takes along whoever has joined by the time it is served.
 * For the others that is only a chance of a quick answer. Whoever has none within a few milliseconds, for whatever
 * reason, asks by itself, so every failure is a caller's own. Writes are not shared, since they cannot be sent again.
 */
final class Combiner {
    static final List<String> COMMANDS = List.of("get", "hget", "zget");
    static final Duration PATIENCE = Duration.ofMillis(5);

    /** A leader does not download more than this for others. */
    static final int MAX_REPLY_BYTES = 4 << 20;

    private static final int MAX_GROUP = 64;
    private static final Duration PAUSE_AFTER_MISSES = Duration.ofMillis(100);
    private static final Duration PAUSE_AFTER_LARGE_REPLY = Duration.ofSeconds(30);
    private static final List<byte[]> NO_ANSWER = List.of();

    /** One caller's place in a group. A caller that leaves completes its own reply. */
    private record Seat(Request request, CompletableFuture<List<byte[]>> reply) {}

    private final Exchanger exchanger;
    private final ConnectionPool<SsdbConnection> pool;
    private final Duration patience;

    /** The group that may still be joined. Guarded by this. */
    private @Nullable List<Seat> open;

    /** Written under this. */
    private volatile long resumeAt = System.nanoTime();

    Combiner(Exchanger exchanger, Duration patience) {
        this.exchanger = exchanger;
        this.pool = exchanger.pool();
        this.patience = patience;
    }

    /** Not for pools that are set to refuse a crowd rather than serve it. */
    static boolean suits(PoolSettings settings) {
        return settings.maxWaiters().isEmpty() && settings.maxWait().compareTo(PATIENCE.multipliedBy(2)) >= 0;
    }

    boolean isWorthTrying() {
        return System.nanoTime() - resumeAt >= 0 && !Thread.currentThread().isInterrupted();
    }

    SsdbReply send(Request request) {
        long start = System.nanoTime();
        Seat seat = new Seat(request, new CompletableFuture<>());
        List<Seat> led = join(seat);
        SsdbReply reply = led != null ? lead(request, led) : follow(seat);
        if (reply != null) {
            return reply;
        }
        Duration left = pool.settings().maxWait().minusNanos(System.nanoTime() - start);
        // Not zero, which would wait for an open.
        return exchanger.exchange(
                pool.acquire(left.isNegative() || left.isZero() ? Duration.ofNanos(1) : left), request);
    }

    /** Returns the group if this seat is its first. */
    private synchronized @Nullable List<Seat> join(Seat seat) {
        if (open == null || open.size() == MAX_GROUP) {
            open = new ArrayList<>(List.of(seat));
            return open;
        }
        open.add(seat);
        return null;
    }

    @SuppressWarnings("ReferenceEquality") // A later group may be open by now.
    private synchronized void seal(List<Seat> group) {
        if (open == group) {
            open = null;
        }
    }

    private @Nullable SsdbReply follow(Seat seat) {
        try {
            List<byte[]> blocks = seat.reply.get(patience.toNanos(), TimeUnit.NANOSECONDS);
            return blocks.isEmpty() ? null : exchanger.reply(seat.request, blocks);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new PoolException(pool + " was interrupted while waiting for a connection", e);
        } catch (ExecutionException | TimeoutException e) {
            return null;
        } finally {
            seat.reply.complete(NO_ANSWER);
        }
    }

    private @Nullable SsdbReply lead(Request own, List<Seat> group) {
        try {
            Lease<SsdbConnection> lease;
            try {
                lease = pool.acquire();
            } finally {
                seal(group);
            }
            return exchanger.exchange(lease, own, connection -> share(own, group, connection));
        } catch (SsdbException e) {
            if (!(e.getCause() instanceof ReplyDecoder.OverBudget)) {
                throw e;
            }
            pause(PAUSE_AFTER_LARGE_REPLY);
            return null;
        } finally {
            group.forEach(seat -> seat.reply.complete(NO_ANSWER));
        }
    }

    /** Answers the followers, and returns replies of which the first is the leader's. */
    private List<List<byte[]>> share(Request own, List<Seat> group, SsdbConnection connection) throws IOException {
        group.removeIf(seat -> seat.reply.isDone());
        if (group.size() > 1) {
            List<List<byte[]>> replies = new Batch(
                            group.stream().map(Seat::request).toList())
                    .attempt(requests -> connection.exchange(requests, MAX_REPLY_BYTES));
            int wasted = 0;
            for (int i = 1; i < group.size(); i++) {
                boolean inTime = group.get(i).reply.complete(replies.get(i));
                wasted += inTime && !replies.get(i).isEmpty() ? 0 : 1;
            }
            if (wasted > group.size() / 2 + 1) {
                pause(PAUSE_AFTER_MISSES); // Asking twice costs more than sharing saves.
            }
            if (!replies.get(0).isEmpty()) {
                return replies;
            }
        }
        return connection.exchange(List.of(own));
    }

    private synchronized void pause(Duration time) {
        long until = System.nanoTime() + time.toNanos();
        if (until - resumeAt > 0) {
            resumeAt = until;
        }
    }
}
