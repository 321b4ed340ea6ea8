package dev.connpool.core;

import java.net.ConnectException;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Whether opens are failing, and when the next probe may go. Guarded by the pool's lock.
 *
 * <p>On its own the pool probes after 10 ms, doubling up to a second. A borrower may bring a probe forward, a few times
 * at once and then ten times a second, so that a server which is back is not refused on old evidence. A closed port
 * may be tried far more often, since there is no server behind it to burden.
 */
final class Backoff {
    private static final long FIRST_DELAY = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long LONGEST_DELAY = TimeUnit.SECONDS.toNanos(1);

    /** Causes may form a cycle. */
    private static final int DEEPEST_CAUSE = 16;

    private final Allowance earlyProbes;
    private final Allowance closedPortProbes;
    private @Nullable Throwable lastFailure;
    private boolean failing;
    private boolean portClosed;
    private long delay;
    private long nextProbeAt;
    private long ticketAtFailure;

    Backoff(long now) {
        earlyProbes = new Allowance(4, TimeUnit.MILLISECONDS.toNanos(100), now);
        closedPortProbes = new Allowance(4, TimeUnit.MILLISECONDS.toNanos(4), now);
    }

    boolean isFailing() {
        return failing;
    }

    @Nullable
    Throwable lastFailure() {
        return lastFailure;
    }

    void note(Throwable failure) {
        lastFailure = Secrets.mask(failure);
        portClosed = Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(DEEPEST_CAUSE)
                .anyMatch(ConnectException.class::isInstance);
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
        Allowance early = portClosed ? closedPortProbes : earlyProbes;
        return now - nextProbeAt >= 0 || (newestWaiter > ticketAtFailure && early.take(now));
    }
}
