package dev.connpool.fastdfs;

import dev.connpool.core.Scheduler;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Real threads, and a clock that moves only when it is advanced. So nothing is slow or times out unless a test says so. */
final class StoppedScheduler implements Scheduler {
    private final Scheduler threads;
    private final AtomicLong now = new AtomicLong();

    StoppedScheduler(Scheduler threads) {
        this.threads = threads;
    }

    void advance(Duration duration) {
        now.addAndGet(duration.toNanos());
    }

    @Override
    public long nanoTime() {
        return now.get();
    }

    @Override
    public Timer schedule(Runnable task, long delayNanos) {
        return threads.schedule(task, delayNanos);
    }

    @Override
    public void execute(Runnable task) {
        threads.execute(task);
    }

    @Override
    public void parkUntil(long deadline) {
        threads.parkUntil(threads.nanoTime() + (deadline - nanoTime()));
    }
}
