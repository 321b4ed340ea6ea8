package dev.connpool.shop;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** An application's code, for reports to point at. Frames in the pool's own packages would not count as such. */
public final class Orders {
    private Orders() {}

    public static <C> Lease<C> forget(ConnectionPool<C> pool) {
        return pool.acquire();
    }

    public static <C> CompletableFuture<Lease<C>> forgetAsync(ConnectionPool<C> pool) {
        return pool.acquireAsync();
    }

    public static <C> boolean count(ConnectionPool<C> pool) {
        return pool.execute(connection -> true);
    }

    public static <C> boolean forgetTwoAndCount(ConnectionPool<C> pool) {
        for (int i = 0; i < 2; i++) {
            forget(pool);
        }
        return count(pool);
    }

    /** Holds a connection inside a callback. */
    public static <C> boolean pay(ConnectionPool<C> pool, Consumer<C> first, CompletableFuture<?> bank) {
        return pool.execute(connection -> {
            first.accept(connection);
            return callBank(bank);
        });
    }

    /** Borrows a second connection inside a callback. */
    public static <C> boolean place(ConnectionPool<C> pool, ConnectionPool<C> auditPool, CompletableFuture<?> bank) {
        return pool.execute(connection -> callBank(bank) && audit(auditPool));
    }

    /** Borrows a second connection while it has a lease. */
    public static <C> boolean placeWithLease(ConnectionPool<C> pool, Consumer<C> first, CompletableFuture<?> bank) {
        try (Lease<C> lease = pool.acquire()) {
            first.accept(lease.get());
            return callBank(bank) && audit(pool);
        }
    }

    /** A busy loop that forgets one lease in so many. */
    public static <C> void serve(ConnectionPool<C> pool, int requests, int leakEvery, Runnable betweenRequests) {
        for (int i = 1; i <= requests; i++) {
            Lease<C> lease = pool.acquire();
            if (i % leakEvery != 0) {
                lease.close();
            }
            betweenRequests.run();
        }
    }

    private static boolean callBank(CompletableFuture<?> bank) {
        bank.join();
        return true;
    }

    private static <C> boolean audit(ConnectionPool<C> pool) {
        return pool.execute(connection -> true);
    }
}
