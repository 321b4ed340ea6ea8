package dev.connpool.core;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The one lock of a pool. Nothing slow or foreign runs under it: such work is put off until it is released. */
final class PoolLock {
    private static final long RETRY_NANOS = 20_000;

    private final ReentrantLock lock = new ReentrantLock();
    private final Scheduler scheduler;
    private @Nullable List<Runnable> deferred;

    PoolLock(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    void run(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    <T extends @Nullable Object> T get(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            unlock();
        }
    }

    /**
     * Runs an action under the lock after a delay. The timer never queues for the lock: ahead of it could be a virtual
     * thread that gets no carrier until the timer has ended other threads' turns.
     */
    Future<?> runLater(long delayNanos, Runnable action) {
        return scheduler.schedule(
                () -> {
                    if (!lock.tryLock()) {
                        Future<?> unused = runLater(RETRY_NANOS, action);
                        return;
                    }
                    try {
                        action.run();
                    } finally {
                        unlock();
                    }
                },
                delayNanos);
    }

    /** Under the lock: has this thread run a quick action once it has let go. */
    void afterUnlock(Runnable action) {
        if (deferred == null) {
            deferred = new ArrayList<>(2);
        }
        deferred.add(action);
    }

    /** Under the lock: has a worker run an action that may block. */
    void onWorker(Runnable action) {
        afterUnlock(() -> scheduler.execute(action));
    }

    private void unlock() {
        List<Runnable> actions = deferred;
        deferred = null;
        lock.unlock();
        if (actions == null) {
            return;
        }
        for (Runnable action : actions) {
            try {
                action.run();
            } catch (RuntimeException | OutOfMemoryError e) {
                // No thread could be started. The other actions may be wake-ups, and open-timeout clears up this one.
                PoolEvents.LOG.log(Level.ERROR, "A pool could not start background work", e);
            }
        }
    }
}
