package dev.connpool.core.internal;

import dev.connpool.core.internal.util.Log;
import java.lang.System.Logger.Level;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Threads that are started as needed and end when idle. Unlike a {@code ThreadPoolExecutor} it has no lock, which a
 * borrower who overflows its stack here would leave locked for all pools.
 */
final class Workers implements Executor {
    private static final long IDLE_SECONDS = 60;

    private final SynchronousQueue<Runnable> toIdleWorker = new SynchronousQueue<>();
    private final ThreadFactory threads;
    private volatile boolean ended;

    Workers(ThreadFactory threads) {
        this.threads = threads;
    }

    /** It works after the end too, since an open that returns late must still have its connection closed. */
    @Override
    public void execute(Runnable task) {
        if (!toIdleWorker.offer(task)) {
            threads.newThread(new Worker(task)).start();
        }
    }

    /** Ends the idle workers now, and the others when their task is done. */
    void end() {
        ended = true;
        while (toIdleWorker.offer(() -> {})) {
            // Each offer that is taken ends one worker.
        }
    }

    static void report(Throwable failure) {
        try {
            Log.write(Level.ERROR, "A background task of a pool failed", failure);
        } catch (OutOfMemoryError e) {
            // Even the message's text may not fit.
        }
    }

    private final class Worker implements Runnable {
        /** Cleared once taken, or the thread would keep its first task, and that task's pool, for life. */
        private @Nullable Runnable task;

        Worker(Runnable first) {
            task = first;
        }

        @Override
        public void run() {
            try {
                while (task != null) {
                    runTask(task);
                    task = null;
                    Thread.interrupted(); // It was meant for that task.
                    task = ended ? null : toIdleWorker.poll(IDLE_SECONDS, TimeUnit.SECONDS);
                }
            } catch (InterruptedException | OutOfMemoryError e) {
                // The worker ends, and another is started when one is needed.
            }
        }

        private void runTask(Runnable running) {
            try {
                running.run();
            } catch (Throwable failure) {
                report(failure);
            }
        }
    }
}
