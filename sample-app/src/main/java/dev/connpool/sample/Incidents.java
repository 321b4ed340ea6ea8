package dev.connpool.sample;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolTimeoutException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Phaser;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.stereotype.Component;

/**
 * Makes two common mistakes on purpose, to show what the pool says of them. It has a small pool of its own, so the file
 * service goes on meanwhile. There is one incident at a time, and it cleans up after itself.
 */
@Component
final class Incidents implements AutoCloseable {
    private final ConnectionPool<Object> pool;
    private final Executor threads = new SimpleAsyncTaskExecutor("staged-");

    /** It ends with the message that a borrower got. */
    private volatile CompletableFuture<String> current = CompletableFuture.completedFuture("");

    Incidents(ConnectionPool<Object> stagedPool) {
        this.pool = stagedPool;
    }

    /** Starts a leak, unless an incident is going on. */
    boolean stageLeak() {
        return start(() -> {
            List<Lease<Object>> forgotten = onEveryConnection(this::borrowAndForget).stream()
                    .map(CompletableFuture::join)
                    .toList();
            try {
                return failureOf(List.of(CompletableFuture.supplyAsync(this::writeAudit, threads)));
            } finally {
                forgotten.forEach(Lease::close);
            }
        });
    }

    /** Starts a deadlock, unless an incident is going on. */
    boolean stageDeadlock() {
        Phaser allHoldOne = new Phaser(pool.settings().maxActive());
        return start(() -> failureOf(onEveryConnection(() -> placeOrder(allHoldOne))));
    }

    boolean isRunning() {
        return !current.isDone();
    }

    /** What the borrower who failed in the last incident was told; empty until then. */
    String message() {
        return current.getNow("");
    }

    /** An incident takes a few seconds at most, and its leases would hold up the pool's shutdown. */
    @Override
    public void close() {
        current.join();
    }

    private Lease<Object> borrowAndForget() {
        return pool.acquire();
    }

    private String placeOrder(Phaser allHoldOne) {
        return pool.execute(connection -> {
            allHoldOne.arriveAndAwaitAdvance();
            return writeAudit();
        });
    }

    private String writeAudit() {
        return pool.execute(Object::toString);
    }

    private synchronized boolean start(Supplier<String> incident) {
        if (isRunning()) {
            return false;
        }
        current = CompletableFuture.supplyAsync(incident, threads).exceptionally(Throwable::toString);
        return true;
    }

    private <T> List<CompletableFuture<T>> onEveryConnection(Supplier<T> work) {
        return Stream.generate(() -> CompletableFuture.supplyAsync(work, threads))
                .limit(pool.settings().maxActive())
                .toList();
    }

    private static String failureOf(List<CompletableFuture<String>> borrowers) {
        try {
            CompletableFuture.allOf(borrowers.toArray(CompletableFuture<?>[]::new))
                    .join();
            return "No borrower failed.";
        } catch (CompletionException e) {
            if (e.getCause() instanceof PoolTimeoutException timeout) {
                return String.valueOf(timeout.getMessage());
            }
            throw e;
        }
    }
}
