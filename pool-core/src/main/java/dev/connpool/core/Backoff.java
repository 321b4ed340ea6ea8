package dev.connpool.core;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Whether opens are failing, and when the next probe may go. Guarded by the pool's lock.
 *
 * <p>On its own the pool probes after 10 ms, doubling up to a second. A borrower may bring a probe forward, a few times
 * at once and then ten times a second, so that a server which is back is not refused on old evidence.
 */
final class Backoff {
    private static final long FIRST_DELAY = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long LONGEST_DELAY = TimeUnit.SECONDS.toNanos(1);

    private final Allowance earlyProbes;
    private @Nullable Throwable lastFailure;
    private boolean failing;
    private long delay;
    private long nextProbeAt;
    private long ticketAtFailure;

    Backoff(long now) {
        earlyProbes = new Allowance(4, TimeUnit.MILLISECONDS.toNanos(100), now);
    }

    boolean isFailing() {
        return failing;
    }

    @Nullable
    Throwable lastFailure() {
        return lastFailure;
    }

    void note(Throwable failure) {
        lastFailure = failure;
    }

    /** Returns the time until the next probe. {@code lastTicket} marks the borrowers who saw this failure. */
    long failed(long now, long lastTicket) {
        delay = failing ? Math.min(delay * 2, LONGEST_DELAY) : FIRST_DELAY;
        failing = true;
        ticketAtFailure = lastTicket;
        long jittered = ThreadLocalRandom.current().nextLong(delay / 2, delay + 1);
        nextProbeAt = now + jittered;
        return jittered;
    }

    void succeeded() {
        failing = false;
    }

    /** {@code newestWaiter} is the ticket of the last in the queue, or zero if nobody waits. */
    boolean mayProbe(long now, long newestWaiter) {
        return now - nextProbeAt >= 0 || (newestWaiter > ticketAtFailure && earlyProbes.take(now));
    }
}
