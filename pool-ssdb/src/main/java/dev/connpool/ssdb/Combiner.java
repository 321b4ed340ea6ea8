package dev.connpool.ssdb;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Sends the small calls of one command as one request, when their threads would all have to wait for a connection.
 *
 * <p>The first such caller leads: it waits in the pool, and takes along whoever has joined by the time it is served.
 * The others give it a few milliseconds and then queue in the pool themselves. So calls are combined only while
 * connections turn over quickly, and behind a slow server each has the pool's own deadline, count and message.
 */
final class Combiner {
    static final List<String> COMMANDS = List.of("get", "set", "hget", "zget");
    static final Duration PATIENCE = Duration.ofMillis(5);

    private static final int MAX_GROUP = 64;
    private static final int MAX_REQUEST_BYTES = 4096;
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /**
     * One caller's place in a group.
     *
     * @param claimed set by whoever sends the request: the leader, or a caller that has stopped waiting for it
     * @param reply empty if the caller has to ask by itself
     */
    private record Seat(Request request, AtomicBoolean claimed, CompletableFuture<Optional<SsdbReply>> reply) {
        boolean claim() {
            return claimed.compareAndSet(false, true);
        }
    }

    private final Exchanger exchanger;
    private final ConnectionPool<SsdbConnection> pool;
    private final Duration patience;

    /** The group that may still be joined. Guarded by this. */
    private @Nullable List<Seat> open;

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

    boolean takes(Request request) {
        return request.size() <= MAX_REQUEST_BYTES && System.nanoTime() - resumeAt >= 0;
    }

    SsdbReply send(Request request) {
        Seat seat = new Seat(request, new AtomicBoolean(), new CompletableFuture<>());
        List<Seat> led = join(seat);
        if (led != null) {
            lead(led);
        } else if (gaveUp(seat)) {
            return exchanger.exchange(pool.acquire(pool.settings().maxWait().minus(patience)), request);
        }
        try {
            return seat.reply.join().orElseGet(() -> exchanger.exchange(pool.acquire(), request));
        } catch (CompletionException e) {
            // A new exception, so that the stack trace is this caller's.
            if (e.getCause() instanceof SsdbException shared) {
                throw new SsdbException(String.valueOf(shared.getMessage()), shared, shared.isOutcomeUnknown());
            }
            throw new SsdbException(
                    "SSDB " + request.command() + " failed: " + e.getCause(),
                    e,
                    !request.verb().readOnly());
        }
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

    /** Waits a little for the reply, and tells whether the seat was then taken back unsent. */
    private boolean gaveUp(Seat seat) {
        try {
            seat.reply.get(patience.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            // A seat that has its failure is claimed already.
        }
        return seat.claim();
    }

    private void lead(List<Seat> group) {
        Lease<SsdbConnection> lease;
        try {
            lease = pool.acquire();
        } finally {
            seal(group);
        }
        try (lease) {
            group.removeIf(seat -> !seat.claim());
            Batch batch = Batch.ofConcurrent(group.stream().map(Seat::request).toList());
            // One thread's interrupt must not fail the others' calls.
            boolean interruptible = group.size() == 1;
            String command = group.get(0).request.command();
            answer(
                    group,
                    batch.split(exchanger.exchange(lease, command, batch.merged(), interruptible), pool.server()));
        } catch (PoolException nothingApplied) {
            group.forEach(seat -> seat.reply.complete(Optional.empty()));
            throw nothingApplied;
        } catch (RuntimeException | Error e) {
            group.forEach(seat -> seat.reply.completeExceptionally(e));
            throw e;
        }
    }

    /** A {@code multi_} read reports a value that the server failed to read as a miss, so each miss is asked again. */
    private void answer(List<Seat> group, List<SsdbReply> replies) {
        int misses = 0;
        for (int i = 0; i < group.size(); i++) {
            SsdbReply reply = replies.get(i);
            boolean doubtful = group.size() > 1 && !reply.isOk() && !reply.isRefused();
            misses += doubtful ? 1 : 0;
            group.get(i).reply.complete(doubtful ? Optional.empty() : Optional.of(reply));
        }
        if (misses > group.size() / 2 + 1) {
            resumeAt = System.nanoTime() + PAUSE_NANOS; // Asking twice costs more than combining saves.
        }
    }
}
