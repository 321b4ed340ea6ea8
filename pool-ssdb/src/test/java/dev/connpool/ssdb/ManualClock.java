package dev.connpool.ssdb;

import dev.connpool.core.Scheduler;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * A clock that stands still until a test moves it, on the real threads. Timers fire within 10 ms, and find that
 * no time has passed unless the test says so.
 */
final class ManualClock implements Scheduler {
    private final Scheduler threads = Scheduler.shared();
    private final Set<Thread> parked = ConcurrentHashMap.newKeySet();
    private volatile long now = System.nanoTime();

    synchronized void advance(Duration time) {
        now = now + time.toNanos();
        parked.forEach(LockSupport::unpark);
    }

    /** How many callers wait for a connection or for a pipelined reply. */
    int parked() {
        return parked.size();
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public Timer schedule(Runnable task, long delayNanos) {
        return threads.schedule(task, Math.min(delayNanos, Duration.ofMillis(10).toNanos()));
    }

    @Override
    public void execute(Runnable task) {
        threads.execute(task);
    }

    @Override
    public void parkUntil(long deadline) {
        parked.add(Thread.currentThread());
        if (now - deadline < 0) {
            LockSupport.park(this);
        }
        parked.remove(Thread.currentThread());
    }

    @Override
    public void close() {
        threads.close();
    }
}
