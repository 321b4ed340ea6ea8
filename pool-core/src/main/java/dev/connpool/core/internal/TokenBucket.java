package dev.connpool.core.internal;

/** Lets a few things happen at once, and after that one for each interval. Not thread-safe. */
final class TokenBucket {
    private final long intervalNanos;
    private final long burstNanos;
    private long spentUntil;

    TokenBucket(int burst, long intervalNanos, long now) {
        this.intervalNanos = intervalNanos;
        this.burstNanos = burst * intervalNanos;
        this.spentUntil = now;
    }

    boolean take(long now) {
        long spent = Math.max(0, spentUntil - now) + intervalNanos;
        if (spent > burstNanos) {
            return false;
        }
        spentUntil = now + spent;
        return true;
    }
}
