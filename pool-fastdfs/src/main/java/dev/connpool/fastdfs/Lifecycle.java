package dev.connpool.fastdfs;

import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolOwner;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The client's background work, and its closing. A call needs one pool after another, so the pools stay open until the
 * calls in flight have ended.
 */
final class Lifecycle {
    private final PoolOwner pools;
    /** Two threads, because a survey can block and the watchdog must not wait for it. */
    private final ScheduledThreadPoolExecutor timers;

    private final AtomicInteger calls = new AtomicInteger();
    private final CountDownLatch drained = new CountDownLatch(1);
    private volatile boolean closed;

    Lifecycle(PoolOwner pools) {
        this.pools = pools;
        this.timers = new ScheduledThreadPoolExecutor(2, task -> {
            Thread thread = new Thread(task, "connpool-" + pools.name() + "-watch");
            thread.setDaemon(true);
            return thread;
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The tasks catch their own failures, and end with the executor.
    void every(Duration period, Runnable task) {
        timers.scheduleWithFixedDelay(task, period.toNanos(), period.toNanos(), TimeUnit.NANOSECONDS);
    }

    void enter() {
        calls.incrementAndGet();
        if (closed) {
            leave();
            throw new PoolClosedException("The FastDFS client '" + pools.name() + "' is closed");
        }
    }

    void leave() {
        if (calls.decrementAndGet() == 0 && closed) {
            drained.countDown();
        }
    }

    boolean isClosed() {
        return closed;
    }

    void close(Duration drainTimeout) {
        long start = System.nanoTime();
        closed = true;
        try {
            if (calls.get() > 0) {
                boolean unused = drained.await(TimeUnit.NANOSECONDS.convert(drainTimeout), TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        timers.shutdownNow();
        Duration left = drainTimeout.minusNanos(System.nanoTime() - start);
        pools.close(left.isNegative() ? Duration.ZERO : left);
    }
}
