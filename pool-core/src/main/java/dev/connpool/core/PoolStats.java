package dev.connpool.core;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One pool at one moment. Totals count from its creation.
 *
 * @param idle connections that are neither lent nor being checked
 * @param busy connections that are lent
 * @param waiters borrowers that are waiting
 * @param opening connections being opened or checked
 * @param maxActive the present limit
 * @param borrows total leases
 * @param opened total connections opened
 * @param closedByReason total connections closed, with an entry for every reason
 * @param timeouts total borrows that ended in a {@link PoolTimeoutException}
 * @param leaks total leases reported as leaked
 * @param available as {@link PoolOwner#isAvailable}
 * @param oldestWait how long the first waiter has waited; zero if nobody waits
 * @param longestLeases up to five of the longest-held leases, longest first
 * @param lastFailure why an open last failed, kept after recovery
 */
public record PoolStats(
        int idle,
        int busy,
        int waiters,
        int opening,
        int maxActive,
        long borrows,
        long opened,
        Map<CloseReason, Long> closedByReason,
        long timeouts,
        long leaks,
        boolean available,
        Duration oldestWait,
        List<HeldLease> longestLeases,
        Optional<Throwable> lastFailure) {

    /** Total connections closed. */
    public long closed() {
        return closedByReason.values().stream().mapToLong(Long::longValue).sum();
    }

    /** Total connections closed for one reason. */
    public long closed(CloseReason reason) {
        return closedByReason.getOrDefault(reason, 0L);
    }
}
