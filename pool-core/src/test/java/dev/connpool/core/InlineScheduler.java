package dev.connpool.core;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/** A scheduler with no threads of its own, so that a model checker controls every step. */
final class InlineScheduler implements Scheduler {
    private final Queue<Runnable> soon = new ConcurrentLinkedQueue<>();
    private final Queue<Runnable> later = new ConcurrentLinkedQueue<>();
    private final AtomicLong now = new AtomicLong();

    long nanosPerReading;

    @Override
    public long nanoTime() {
        return nanosPerReading == 0 ? now.get() : now.addAndGet(nanosPerReading);
    }

    @Override
    public Timer schedule(Runnable task, long delayNanos) {
        (delayNanos <= PoolFixture.WINDOW.toNanos() ? soon : later).add(task);
        // As if every cancellation came too late, which the pool must cope with.
        return () -> {};
    }

    @Override
    public void execute(Runnable task) {
        task.run();
    }

    /** A waiter stands in for the timer. Only a short deadline ever passes, so a lost wake-up shows as a hang. */
    @Override
    public void parkUntil(long deadline) {
        if (deadline - now.get() <= 1) {
            now.accumulateAndGet(deadline, Math::max);
        } else {
            runOneDueSoon();
        }
    }

    void runOneDueSoon() {
        Runnable task = soon.poll();
        if (task != null) {
            task.run();
        }
    }

    /** Jumps ahead and runs, once, each of the ticks and sweeps that were scheduled. */
    void tickAfter(Duration time) {
        now.addAndGet(time.toNanos());
        for (int i = later.size(); i > 0; i--) {
            later.remove().run();
        }
    }
}
