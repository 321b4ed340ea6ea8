package dev.connpool.ssdb;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * The time that one call has left. Its attempts share one {@code max-wait} and one {@code network-timeout}. The two are
 * counted apart, so that a slow borrow never leaves a write too little time for its reply.
 */
final class Deadline {
    private final LongSupplier nanoTime;
    private long waitLeft;
    private long networkLeft;
    private long lapStart;

    Deadline(Duration maxWait, Duration networkTimeout, LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.waitLeft = TimeUnit.NANOSECONDS.convert(maxWait);
        this.networkLeft = TimeUnit.NANOSECONDS.convert(networkTimeout);
        this.lapStart = nanoTime.getAsLong();
    }

    /** Borrows within what is left of {@code max-wait}. */
    <C> Lease<C> borrow(ConnectionPool<C> pool) {
        Lease<C> lease = pool.acquire(Duration.ofNanos(waitLeft));
        // To the pool, zero means "wait for an open however long it takes". So only a configured zero is passed on.
        waitLeft = Math.max(Math.min(1, waitLeft), waitLeft - lap());
        return lease;
    }

    /** Takes the time since the last borrow off {@code network-timeout}. */
    void attemptFailed() {
        networkLeft -= lap();
    }

    long networkNanosLeft() {
        return networkLeft;
    }

    private long lap() {
        long start = lapStart;
        lapStart = nanoTime.getAsLong();
        return lapStart - start;
    }
}
