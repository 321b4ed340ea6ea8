package dev.connpool.core.internal.balance;

import dev.connpool.core.CloseReason;
import dev.connpool.core.HeldLease;
import dev.connpool.core.PoolStats;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The sum of the servers' counts, except for the two that do not add up. */
record CombinedStats(PoolStats sum, int waiters, int maxTotal) implements PoolStats {

    @Override
    public int maxActive() {
        return Math.min(sum.maxActive(), maxTotal);
    }

    @Override
    public int idle() {
        return sum.idle();
    }

    @Override
    public int busy() {
        return sum.busy();
    }

    @Override
    public int opening() {
        return sum.opening();
    }

    @Override
    public long borrows() {
        return sum.borrows();
    }

    @Override
    public long opened() {
        return sum.opened();
    }

    @Override
    public Map<CloseReason, Long> closedByReason() {
        return sum.closedByReason();
    }

    @Override
    public long timeouts() {
        return sum.timeouts();
    }

    @Override
    public long leaks() {
        return sum.leaks();
    }

    @Override
    public boolean available() {
        return sum.available();
    }

    @Override
    public Duration oldestWait() {
        return sum.oldestWait();
    }

    @Override
    public List<HeldLease> longestLeases() {
        return sum.longestLeases();
    }

    @Override
    public Optional<Throwable> lastFailure() {
        return sum.lastFailure();
    }
}
