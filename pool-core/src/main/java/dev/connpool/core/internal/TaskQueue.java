package dev.connpool.core.internal;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Runs tasks in order on a limited number of another executor's threads. A task's failure affects no other task. */
final class TaskQueue implements Executor {
    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final Executor executor;
    private final int mostWorkers;
    private int workers;
    private long taken;

    TaskQueue(Executor executor, int mostWorkers) {
        this.executor = executor;
        this.mostWorkers = mostWorkers;
    }

    /** If no thread can be started, this throws and the task stays queued. */
    @Override
    public void execute(Runnable task) {
        add(task);
        start();
    }

    /** Queues a task without starting a thread, and returns how many tasks must be taken before it has been. */
    synchronized long add(Runnable task) {
        tasks.add(task);
        return taken + tasks.size();
    }

    /** Starts a worker if there are tasks and the limit allows. */
    void start() {
        boolean unused = startUpTo(mostWorkers);
    }

    /** As {@link #start}, with another limit. False if it started none. */
    boolean startUpTo(int limit) {
        Runnable worker = this::work;
        synchronized (this) {
            if (workers >= limit || tasks.isEmpty()) {
                return false;
            }
            workers++;
        }
        try {
            executor.execute(worker);
            return true;
        } catch (Throwable notStarted) {
            synchronized (this) {
                workers--;
            }
            throw notStarted;
        }
    }

    /** How many tasks have been taken by a worker. */
    synchronized long taken() {
        return taken;
    }

    synchronized int size() {
        return tasks.size();
    }

    private void work() {
        for (Runnable task = next(); task != null; task = next()) {
            try {
                task.run();
            } catch (Throwable failure) {
                Workers.report(failure);
            }
        }
    }

    private synchronized @Nullable Runnable next() {
        Runnable task = tasks.poll();
        if (task == null) {
            workers--;
        } else {
            taken++;
        }
        return task;
    }
}
