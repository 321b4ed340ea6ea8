package dev.connpool.client;

import dev.connpool.core.Scheduler;
import dev.connpool.core.internal.util.Durations;
import java.time.Duration;

/**
 * The time that one call has left. Its attempts share one {@code max-wait} and one {@code network-timeout}. The two are
 * counted apart, so that a slow borrow never leaves a write too little time for its reply.
 */
public final class Deadline {
    private final Scheduler clock;
    private final long maxWait;
    private final long networkTimeout;
    private long waited;
    private long lostOnNetwork;
    private long lapStart;

    /** A deadline for waiting alone, for a call in which each server gets a {@code network-timeout} of its own. */
    public Deadline(Scheduler clock, Duration maxWait) {
        this(clock, maxWait, Duration.ofNanos(Durations.NEVER));
    }

    /** A deadline that starts now. */
    public Deadline(Scheduler clock, Duration maxWait, Duration networkTimeout) {
        this.clock = clock;
        this.maxWait = Durations.nanos(maxWait);
        this.networkTimeout = Durations.nanos(networkTimeout);
        this.lapStart = clock.nanoTime();
    }

    /** Starts a wait for a connection, and returns what is left of {@code max-wait}. */
    public Duration startWait() {
        lap();
        // Given zero, a pool still waits for an open, up to open-timeout. So only a configured zero is passed on.
        return Duration.ofNanos(Math.max(Math.min(1, maxWait), maxWait - waited));
    }

    /** Takes the time since {@link #startWait} off {@code max-wait}. */
    public void endWait() {
        endWait(clock.nanoTime());
    }

    /** As {@link #endWait()}, for a wait that another thread ended at this time. */
    public void endWait(long endedAt) {
        waited += endedAt - lapStart;
        lapStart = endedAt;
    }

    /** How much of {@code network-timeout} the failed attempts have used. */
    public long networkNanosUsed() {
        return lostOnNetwork;
    }

    /** Takes the time since {@link #endWait} off {@code network-timeout}, and says whether any is left. */
    boolean attemptFailed() {
        lostOnNetwork += lap();
        return lostOnNetwork < networkTimeout;
    }

    void renew() {
        waited = 0;
        lostOnNetwork = 0;
    }

    private long lap() {
        long start = lapStart;
        lapStart = clock.nanoTime();
        return lapStart - start;
    }
}
