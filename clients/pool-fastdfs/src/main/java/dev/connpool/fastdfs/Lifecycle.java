package dev.connpool.fastdfs;

import static dev.connpool.client.Arguments.notNegative;

import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.Scheduler;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.Names;
import dev.connpool.fastdfs.internal.routing.RecentDeletes;
import dev.connpool.fastdfs.internal.routing.TopologyRefresher;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Starts, suspends and closes a client. A call needs one pool after another, so the pools stay open until the calls in
 * flight have ended.
 */
final class Lifecycle extends ForwardingPoolOwner {
    private final PoolOwner pools;
    private final Scheduler scheduler;
    final TopologyRefresher topology;
    private final RecentDeletes deletes;
    private final AtomicInteger calls = new AtomicInteger();
    private final CompletableFuture<Void> drained = new CompletableFuture<>();
    private volatile boolean closed;

    Lifecycle(Connections connections, TopologyRefresher topology, RecentDeletes deletes) {
        super(connections.pools);
        this.pools = connections.pools;
        this.scheduler = connections.scheduler;
        this.topology = topology;
        this.deletes = deletes;
    }

    /** Admits a call, which must {@link #leave}. A call that is part of one in flight is admitted even while closing. */
    void enter(boolean isNested) {
        calls.incrementAndGet();
        if (closed && !isNested) {
            leave();
            throw closedException();
        }
    }

    /** For a stream, which counts as a call in flight until the result is run. */
    Runnable hold() {
        enter(true);
        return this::leave;
    }

    void leave() {
        if (calls.decrementAndGet() == 0 && closed) {
            drained.complete(null);
        }
    }

    @Override
    public boolean isAvailable() {
        return !closed && topology.isAvailable();
    }

    /** A refresh in progress may open a connection after the pools have closed theirs, so they close them once more. */
    @Override
    public synchronized CompletableFuture<Void> suspend() {
        CompletableFuture<Void> refreshed = topology.pause();
        boolean wasRefreshing = !refreshed.isDone();
        CompletableFuture<Void> emptied = pools.suspend();
        if (!wasRefreshing || closed) {
            return emptied;
        }
        CompletableFuture<Void> emptiedAgain = refreshed.thenCompose(done -> suspendPoolsIfPaused());
        return completeWithin(pools.settings().drainTimeout(), CompletableFuture.allOf(emptied, emptiedAgain));
    }

    @Override
    public synchronized CompletableFuture<Void> resume() {
        if (closed) {
            return CompletableFuture.failedFuture(closedException());
        }
        topology.resume();
        return pools.resume().thenCompose(opened -> topology.refresh());
    }

    @Override
    public synchronized CompletableFuture<Void> closeAsync(Duration drainTimeout) {
        long deadline = scheduler.nanoTime() + nanos(notNegative(drainTimeout, "drain-timeout"));
        if (!closed && deletes.isAnyStranded()) {
            Runnable release = hold();
            CompletableFuture<Void> unused = CompletableFuture.runAsync(
                            () -> deletes.finish(drained::isDone), scheduler::execute)
                    .whenComplete((done, failure) -> release.run());
        }
        closed = true;
        CompletableFuture<Void> unused = topology.pause();
        if (calls.get() == 0) {
            drained.complete(null);
        }
        return completeWithin(drainTimeout, drained)
                .thenCompose(done -> pools.closeAsync(Duration.ofNanos(Math.max(0, deadline - scheduler.nanoTime()))));
    }

    @Override
    public void close(Duration drainTimeout) {
        closeAsync(drainTimeout).join();
        // Unlike the future, this also waits for the shared threads to end.
        pools.close(Duration.ZERO);
    }

    private synchronized CompletableFuture<Void> suspendPoolsIfPaused() {
        return topology.isPaused() ? pools.suspend() : CompletableFuture.completedFuture(null);
    }

    private CompletableFuture<Void> completeWithin(Duration timeout, CompletableFuture<Void> future) {
        if (future.isDone()) {
            return future;
        }
        // What follows the future may block, so a worker completes it.
        Scheduler.Timer timer =
                scheduler.schedule(() -> scheduler.execute(() -> future.complete(null)), nanos(timeout));
        return future.whenComplete((done, failure) -> timer.cancel());
    }

    private PoolClosedException closedException() {
        return new PoolClosedException("The FastDFS client " + Names.quote(pools.name()) + " is closed");
    }

    /** Short enough to be added to a clock reading. */
    private static long nanos(Duration duration) {
        return Math.min(TimeUnit.NANOSECONDS.convert(duration), Long.MAX_VALUE / 4);
    }
}
