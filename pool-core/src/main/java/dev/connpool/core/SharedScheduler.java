package dev.connpool.core;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One pool's claim on the daemon threads that all pools share: one timer, and workers as needed. */
final class SharedScheduler implements Scheduler {
    private static @Nullable Threads current;

    private final Threads threads;
    private final AtomicBoolean released = new AtomicBoolean();

    /** Factories run with their creator's class loader, which the shared threads hold only meanwhile. */
    private final @Nullable ClassLoader classLoader;

    private SharedScheduler(@Nullable ClassLoader classLoader) {
        this.classLoader = classLoader;
        this.threads = claimThreads();
    }

    private static synchronized Threads claimThreads() {
        if (current == null) {
            current = new Threads();
        }
        current.claims++;
        return current;
    }

    static Scheduler join() {
        return new SharedScheduler(Thread.currentThread().getContextClassLoader());
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Future<?> schedule(Runnable task, long delayNanos) {
        return threads.timer.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public void execute(Runnable task) {
        threads.workers.execute(() -> {
            ClassLoader before = Thread.currentThread().getContextClassLoader();
            Thread.currentThread().setContextClassLoader(classLoader);
            try {
                task.run();
            } finally {
                Thread.currentThread().setContextClassLoader(before);
            }
        });
    }

    @Override
    public void parkUntil(long deadline) {
        LockSupport.parkNanos(this, deadline - System.nanoTime());
    }

    @Override
    public Scheduler share() {
        return new SharedScheduler(classLoader);
    }

    @Override
    public void release() {
        synchronized (SharedScheduler.class) {
            if (released.getAndSet(true) || --threads.claims > 0) {
                return;
            }
            current = null;
        }
        threads.end();
    }

    private static final class Threads {
        private static final long END_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

        private final Set<Thread> started = ConcurrentHashMap.newKeySet();
        private final AtomicInteger workerNumber = new AtomicInteger();

        final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
                1, task -> newThread(task, "connpool-timer"), new ThreadPoolExecutor.DiscardPolicy());

        // After the end, the caller runs the task: an open that returns late still has its connection closed.
        final ThreadPoolExecutor workers = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                60,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                task -> newThread(task, "connpool-worker-" + workerNumber.incrementAndGet()),
                (task, ended) -> task.run());

        /** Guarded by {@code SharedScheduler.class}. */
        int claims;

        Threads() {
            timer.setRemoveOnCancelPolicy(true);
        }

        private Thread newThread(Runnable task, String name) {
            Thread thread = new Thread(null, task, name, 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(null);
            started.removeIf(old -> old.getState() == Thread.State.TERMINATED);
            started.add(thread);
            return thread;
        }

        /** Waits briefly, so that a container which looks for leftover threads finds none. */
        void end() {
            timer.shutdownNow();
            workers.shutdown();
            started.remove(Thread.currentThread());
            long deadline = System.nanoTime() + END_NANOS;
            try {
                for (Thread thread : started) {
                    TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
