package dev.connpool.core.internal;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.internal.util.Futures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The check behind {@code required}. It borrows, so that it waits for a server by the same rule as any borrower. */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome reaches the result.
public final class Startup {
    private Startup() {}

    /** Completes once any of these started pools has reached its server, and fails if none does. */
    public static <C> CompletableFuture<Void> requireAny(List<ConnectionPool<C>> pools) {
        CompletableFuture<Void> reached = new CompletableFuture<>();
        if (pools.isEmpty()
                || pools.stream()
                        .anyMatch(pool -> pool.isAvailable() && pool.stats().opened() > 0)) {
            return CompletableFuture.completedFuture(null);
        }
        // The first borrow waits for an open that is slow, and the second for an outage to end.
        Futures.all(
                        pools,
                        pool -> borrow(pool, Duration.ZERO, reached)
                                .exceptionallyCompose(
                                        failure -> borrow(pool, pool.settings().maxWait(), reached)))
                .whenComplete((all, failure) ->
                        reached.completeExceptionally(PoolUnavailableException.required(pools.get(0))));
        return reached;
    }

    private static <C> CompletableFuture<Void> borrow(
            ConnectionPool<C> pool, Duration maxWait, CompletableFuture<Void> reached) {
        if (reached.isDone()) {
            return reached;
        }
        CompletableFuture<Lease<C>> borrow = pool.acquireAsync(maxWait);
        reached.thenRun(() -> borrow.cancel(false));
        return borrow.thenAccept(lease -> {
            lease.close();
            reached.complete(null);
        });
    }
}
