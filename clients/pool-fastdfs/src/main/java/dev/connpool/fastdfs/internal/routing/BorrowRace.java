package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A borrow from one storage, which can turn into a wait for whichever of several first has a connection. Closing it gives
 * up every borrow that was not taken.
 */
final class BorrowRace implements AutoCloseable {
    private final Connections connections;
    private final Duration maxWait;
    private final Entry preferred;
    private final List<Entry> entries = new ArrayList<>(1);
    private @Nullable Entry winner;

    /** Begins to borrow from the preferred storage. */
    BorrowRace(Connections connections, Route route, Duration maxWait) {
        this.maxWait = maxWait;
        this.connections = connections;
        this.preferred = new Entry(route, connections.pools.acquireAsync(route.address(), maxWait));
        entries.add(preferred);
    }

    /** Whether the preferred storage has given a connection. */
    boolean preferredHasLease() {
        return preferred.hasLease();
    }

    /** Waits for the preferred storage alone, for this long at most. */
    void awaitPreferred(long nanos) throws InterruptedIOException {
        await(preferred.borrow(), nanos);
    }

    /** Borrows from these storages too, in random order so that the first of them does not get every call. */
    void add(List<Route> others) {
        List<Route> shuffled = new ArrayList<>(others);
        Collections.shuffle(shuffled);
        for (Route route : shuffled) {
            if (entries.stream().noneMatch(Entry::hasLease)) {
                entries.add(new Entry(route, connections.pools.acquireAsync(route.address(), maxWait)));
            }
        }
    }

    /** Waits for the first storage to give a connection. If every borrow fails, this fails as the preferred one did. */
    Route awaitWinner() throws IOException {
        while (true) {
            List<CompletableFuture<?>> waiting = new ArrayList<>(0);
            for (Entry entry : entries) {
                if (!entry.borrow().isDone()) {
                    waiting.add(entry.borrow());
                } else if (entry.hasLease()) {
                    winner = entry;
                    return entry.route();
                }
            }
            if (waiting.isEmpty()) {
                Throwable failure = preferred.borrow().handle((lease, e) -> e).join();
                if (failure instanceof PoolException refusal) {
                    throw connections.unreachable(preferred.route().address(), refusal);
                }
                throw new IllegalStateException("a borrow failed unexpectedly", failure);
            }
            // Each borrow ends by itself within max-wait.
            await(CompletableFuture.anyOf(waiting.toArray(CompletableFuture<?>[]::new)), Long.MAX_VALUE);
        }
    }

    /** Hands over the winner's connection. */
    Lease<FastDfsConnection> take() {
        Lease<FastDfsConnection> lease = Objects.requireNonNull(winner).borrow().join();
        entries.remove(winner);
        return lease;
    }

    @Override
    public void close() {
        for (Entry entry : entries) {
            entry.borrow().cancel(false);
            if (entry.hasLease()) {
                entry.borrow().join().close();
            }
        }
    }

    private static void await(Future<?> future, long nanos) throws InterruptedIOException {
        try {
            future.get(nanos, TimeUnit.NANOSECONDS);
        } catch (ExecutionException | TimeoutException ignored) {
            // The caller looks at the borrows themselves.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for a connection");
        }
    }

    private record Entry(Route route, CompletableFuture<Lease<FastDfsConnection>> borrow) {
        boolean hasLease() {
            return borrow.isDone() && !borrow.isCompletedExceptionally();
        }
    }
}
