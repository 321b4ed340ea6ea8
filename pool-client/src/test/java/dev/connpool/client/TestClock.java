package dev.connpool.client;

import dev.connpool.core.Scheduler;
import java.time.Duration;
import java.util.Comparator;
import java.util.concurrent.PriorityBlockingQueue;

/** Time that moves only when a test says so. Timers run on the test's thread. */
final class TestClock implements Scheduler {
    private static final class Task {
        long due;
        Runnable action;
    }

    private final PriorityBlockingQueue<Task> tasks = new PriorityBlockingQueue<>(4, Comparator.comparing(t -> t.due));
    private volatile long now;

    void advance(Duration time) {
        long end = now + time.toNanos();
        while (!tasks.isEmpty() && tasks.peek().due <= end) {
            Task task = tasks.remove();
            now = task.due;
            task.action.run();
        }
        now = end;
    }

    int timers() {
        return tasks.size();
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public Timer schedule(Runnable action, long delayNanos) {
        Task task = new Task();
        task.due = now + delayNanos;
        task.action = action;
        tasks.add(task);
        return () -> tasks.remove(task);
    }

    @Override
    public void execute(Runnable task) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void parkUntil(long deadline) {
        throw new UnsupportedOperationException();
    }
}
