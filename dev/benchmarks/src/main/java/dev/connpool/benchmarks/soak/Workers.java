package dev.connpool.benchmarks.soak;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Threads that make a scenario's calls, and can be paused between two. */
final class Workers {
    /** Far more than a call's timeouts add up to. */
    private static final long PATIENCE_SECONDS = 120;

    private final List<Thread> threads = new ArrayList<>();
    private final int count;
    private final long meanPauseNanos;
    private final Random seeds;
    private final Tally tally;

    /** A call holds one permit, and a pause holds all. */
    private final Semaphore permits;

    private volatile boolean running = true;

    Workers(int count, int rate, long seed, Tally tally) {
        this.count = count;
        this.meanPauseNanos = TimeUnit.SECONDS.toNanos(count) / rate;
        this.seeds = new Random(seed);
        this.tally = tally;
        this.permits = new Semaphore(count, true);
    }

    void start(Scenario scenario) {
        for (int i = 0; i < count; i++) {
            int worker = i;
            Random random = new Random(seeds.nextLong());
            Thread thread = new Thread(() -> work(scenario, worker, random), "soak-" + tally.name() + "-" + i);
            thread.setDaemon(true);
            thread.start();
            threads.add(thread);
        }
    }

    /** Waits for the calls in flight, and lets no more begin. */
    void pause() throws InterruptedException {
        if (!permits.tryAcquire(count, PATIENCE_SECONDS, TimeUnit.SECONDS)) {
            IllegalStateException hung = new IllegalStateException("A call of " + tally.name() + " does not end");
            for (Thread thread : threads) {
                Exception stack = new Exception(thread.getName());
                stack.setStackTrace(thread.getStackTrace());
                hung.addSuppressed(stack);
            }
            throw hung;
        }
    }

    void resume() {
        permits.release(count);
    }

    /** Paused workers make no further call after this. */
    void stop() {
        running = false;
        resume();
    }

    private void work(Scenario scenario, int worker, Random random) {
        while (running) {
            permits.acquireUninterruptibly();
            try {
                if (running) {
                    scenario.call(worker, random);
                }
            } catch (Exception | Error e) {
                tally.violation("a call gave a wrong result or an unexpected error", e);
            } finally {
                permits.release();
            }
            LockSupport.parkNanos(random.nextLong(2 * meanPauseNanos + 1));
        }
    }
}
