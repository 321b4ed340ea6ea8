package dev.connpool.core.internal;

import dev.connpool.core.Scheduler;
import dev.connpool.core.internal.util.Durations;
import java.util.PriorityQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks at their time, on one thread. A {@code ScheduledThreadPoolExecutor} loses its thread and its task when the
 * heap is full, which would end housekeeping for good. This one waits and runs the task again.
 */
final class TimerThread {
    private static final int FEWEST_TO_PURGE = 1024;

    /** New tasks, as a stack. Adding one is a single CAS, so no {@link Error} of the caller's can leave it half done. */
    private final AtomicReference<@Nullable Task> inbox = new AtomicReference<>();

    private final Thread thread;
    private volatile long wakesAt = System.nanoTime();
    private volatile boolean ended;

    // Only the timer thread uses these.
    private final PriorityQueue<Task> tasks = new PriorityQueue<>((a, b) -> Long.signum(a.dueAt - b.dueAt));
    private @Nullable Task arrived;
    private int purgeAtSize = FEWEST_TO_PURGE;

    private static final class Task implements Scheduler.Timer {
        final long dueAt;
        volatile @Nullable Runnable action;

        @Nullable
        Task next;

        Task(Runnable action, long dueAt) {
            this.action = action;
            this.dueAt = dueAt;
        }

        @Override
        public void cancel() {
            action = null;
        }
    }

    TimerThread(ThreadFactory threads) {
        thread = threads.newThread(this::loop);
        thread.start();
    }

    Scheduler.Timer schedule(Runnable action, long delayNanos) {
        Task task = new Task(action, System.nanoTime() + Math.min(delayNanos, Durations.NEVER));
        do {
            task.next = inbox.get();
        } while (!inbox.compareAndSet(task.next, task));
        if (task.dueAt - wakesAt < 0) {
            LockSupport.unpark(thread);
        }
        return task;
    }

    void end() {
        ended = true;
        LockSupport.unpark(thread);
    }

    private void loop() {
        while (!ended) {
            try {
                takeInbox();
                runOrWait();
            } catch (OutOfMemoryError e) {
                OutOfMemory.pause();
            }
        }
    }

    private void takeInbox() {
        if (arrived == null) {
            arrived = inbox.getAndSet(null);
        }
        while (arrived != null) {
            Task task = arrived;
            tasks.add(task);
            arrived = task.next;
            task.next = null;
        }
        if (tasks.size() >= purgeAtSize) {
            tasks.removeIf(task -> task.action == null);
            purgeAtSize = Math.max(FEWEST_TO_PURGE, 2 * tasks.size());
        }
    }

    private void runOrWait() {
        Task first = tasks.peek();
        long now = System.nanoTime();
        long dueAt = first == null ? now + Durations.NEVER : first.dueAt;
        if (first != null && (first.action == null || dueAt - now <= 0)) {
            run(first.action);
            tasks.remove();
            return;
        }
        // A caller adds its task and then reads this field, so either it wakes this thread or its task is seen here.
        wakesAt = dueAt;
        if (inbox.get() == null) {
            Thread.interrupted();
            LockSupport.parkNanos(this, dueAt - now);
        }
    }

    private static void run(@Nullable Runnable action) {
        try {
            if (action != null) {
                action.run();
            }
        } catch (OutOfMemoryError tryAgain) {
            throw tryAgain;
        } catch (Throwable failure) {
            Workers.report(failure);
        }
    }
}
