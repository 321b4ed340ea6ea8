package dev.connpool.core.internal;

import dev.connpool.core.Scheduler;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One claim on the daemon threads that all pools share: one timer, and workers as needed. */
public final class SharedScheduler implements Scheduler {
    private static @Nullable Threads current;

    private final Threads threads;

    /** Factories run with their creator's class loader, which the shared threads hold only meanwhile. */
    private final @Nullable ClassLoader classLoader = Thread.currentThread().getContextClassLoader();

    /** Guarded by {@code SharedScheduler.class}. */
    private boolean closed;

    private SharedScheduler(Threads threads) {
        this.threads = threads;
    }

    /** See {@link Scheduler#shared}. */
    public static synchronized Scheduler claim() {
        if (current == null) {
            current = new Threads();
        }
        current.claims++;
        return new SharedScheduler(current);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Timer schedule(Runnable task, long delayNanos) {
        return threads.timer.schedule(task, delayNanos);
    }

    @Override
    public void execute(Runnable task) {
        threads.workers.execute(() -> {
            Thread.currentThread().setContextClassLoader(classLoader);
            try {
                task.run();
            } finally {
                Thread.currentThread().setContextClassLoader(null);
            }
        });
    }

    @Override
    public void parkUntil(long deadline) {
        LockSupport.parkNanos(this, deadline - System.nanoTime());
    }

    @Override
    public void close() {
        synchronized (SharedScheduler.class) {
            if (!closed && --threads.claims == 0) {
                current = null;
            }
            closed = true;
            if (threads.claims > 0) {
                return;
            }
        }
        threads.end();
    }

    private static final class Threads {
        private static final long END_MILLIS = 250;

        private final Set<Thread> started = ConcurrentHashMap.newKeySet();
        private final AtomicInteger workerNumber = new AtomicInteger();

        final TimerThread timer = new TimerThread(task -> newThread(task, "connpool-timer"));
        final Workers workers =
                new Workers(task -> newThread(task, "connpool-worker-" + workerNumber.incrementAndGet()));

        /** Guarded by {@code SharedScheduler.class}. */
        int claims;

        /**
         * A new thread inherits its creator's thread group and, before Java 24, the class loaders of the code on its stack.
         * These threads outlive the application that happened to start them, so they must inherit neither.
         */
        @SuppressWarnings("removal")
        private Thread newThread(Runnable task, String name) {
            Thread thread = AccessController.doPrivileged(
                    (PrivilegedAction<Thread>) () -> new Thread(rootGroup(), task, name, 0, false));
            thread.setDaemon(true);
            thread.setContextClassLoader(null);
            started.removeIf(old -> old.getState() == Thread.State.TERMINATED);
            started.add(thread);
            return thread;
        }

        private static ThreadGroup rootGroup() {
            ThreadGroup group = Thread.currentThread().getThreadGroup();
            while (group.getParent() != null) {
                group = group.getParent();
            }
            return group;
        }

        /** Waits briefly, so that a container which looks for leftover threads finds none. */
        void end() {
            timer.end();
            workers.end();
            if (started.contains(Thread.currentThread())) {
                return;
            }
            long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(END_MILLIS);
            try {
                for (Thread thread : started) {
                    while (thread.isAlive() && deadline - System.nanoTime() > 0) {
                        // A worker may have turned idle just after the others were ended.
                        workers.end();
                        thread.join(1);
                    }
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
