package dev.connpool.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolStats;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.jdbc.internal.Connector;
import dev.connpool.jdbc.internal.GuardedConnection;
import dev.connpool.jdbc.internal.PhysicalConnection;
import dev.connpool.jdbc.internal.SqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Lends connections to one server, or to any of several that can do the same work: the primary, or the replicas. */
final class Servers {
    /** How long a read waits for a replica that has room for it, and is therefore silent rather than busy. */
    private static final long PATIENCE_MILLIS = 1000;

    private static final long RECHECK_MILLIS = 50;

    /** When a borrower first timed out after the pool had lent {@code borrows} times. */
    private record Stall(long borrows, long since) {}

    final ConnectionPool<PhysicalConnection> pool;

    /** The first server's. */
    final Connector connector;

    private volatile @Nullable Stall stall;

    Servers(ConnectionPool<PhysicalConnection> pool, Connector connector) {
        this.pool = pool;
        this.connector = connector;
    }

    Connection borrow() throws SQLException {
        try {
            return GuardedConnection.of(connector.acquire(pool));
        } catch (PoolException failure) {
            throw failed(failure);
        }
    }

    /**
     * For a caller that has somewhere else to go: null if no server responds. It does wait for servers that are busy,
     * so that a flood of reads does not spill over to the primary.
     */
    @Nullable
    Connection borrowIfResponding() throws SQLException {
        if (!isAvailable()) {
            pool.probe();
            return null;
        }
        CompletableFuture<Lease<PhysicalConnection>> borrow = pool.acquireAsync();
        try {
            for (long waited = 0; !borrow.isDone(); waited += RECHECK_MILLIS) {
                if (!isWorthWaiting(waited) && borrow.cancel(false)) {
                    return null;
                }
                awaitBriefly(borrow);
            }
            return GuardedConnection.of(borrow.join());
        } catch (InterruptedException e) {
            if (!borrow.cancel(false)) {
                borrow.thenAccept(Lease::close).exceptionally(failure -> null);
            }
            Thread.currentThread().interrupt();
            throw failed(new PoolException("Interrupted while waiting for " + pool, e));
        } catch (CompletionException e) {
            if (e.getCause() instanceof PoolUnavailableException) {
                return null;
            }
            throw e.getCause() instanceof PoolException failure ? failed(failure) : new SQLException(e.getCause());
        }
    }

    private boolean isWorthWaiting(long waitedMillis) {
        return pool.pools().stream()
                .map(ConnectionPool::stats)
                .anyMatch(server -> server.available() && (waitedMillis < PATIENCE_MILLIS || isSaturated(server)));
    }

    private static void awaitBriefly(CompletableFuture<?> borrow) throws InterruptedException {
        try {
            borrow.get(RECHECK_MILLIS, MILLISECONDS);
        } catch (TimeoutException | ExecutionException e) {
            // The caller looks at the future next.
        }
    }

    private SQLException failed(PoolException failure) {
        if (failure instanceof PoolTimeoutException) {
            long borrows = pool.stats().borrows();
            Stall earlier = stall;
            if (earlier == null || earlier.borrows() != borrows) {
                stall = new Stall(borrows, System.nanoTime());
            }
        }
        return SqlErrors.translate(failure);
    }

    /**
     * A pool whose connections are all lent can open none, so it would never find that its server has gone silent. It
     * counts as down once a borrower has timed out, and {@code open-timeout} later no connection has come back.
     */
    boolean isAvailable() {
        Stall seen = stall;
        if (seen != null) {
            PoolStats now = pool.stats();
            if (now.borrows() != seen.borrows() || !isSaturated(now)) {
                stall = null;
            } else if (System.nanoTime() - seen.since()
                    >= NANOSECONDS.convert(pool.settings().openTimeout())) {
                return false;
            }
        }
        return pool.isAvailable();
    }

    private static boolean isSaturated(PoolStats stats) {
        return stats.busy() >= stats.maxActive();
    }
}
