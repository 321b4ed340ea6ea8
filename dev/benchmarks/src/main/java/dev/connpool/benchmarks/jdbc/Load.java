package dev.connpool.benchmarks.jdbc;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.AtomicHistogram;

/**
 * Threads that make requests. Without a rate, each asks again as soon as it is answered. With one, requests fall due on a
 * schedule, {@code burst} at a time, and a latency counts from when its request was due, however late it was sent.
 */
record Load(int threads, ThreadFactory threadFactory, double rate, int burst) {
    static final List<String> COLUMNS =
            List.of("k/s", "median, ms", "p99, ms", "p99.9, ms", "worst, ms", "worst wait, ms");
    static final Duration MEASURED = seconds("seconds", 1);

    interface Request {
        /** Returns the time at which it got a connection. */
        long make(int thread) throws Exception;
    }

    static Duration seconds(String property, double otherwise) {
        return Duration.ofMillis(
                (long) (1000 * Double.parseDouble(System.getProperty(property, String.valueOf(otherwise)))));
    }

    /** A request that began in the warm-up counts from its end, and one that outlasts the measurement counts in full. */
    double[] run(Duration warmUp, Duration measured, Request request) throws InterruptedException {
        AtomicHistogram latencies = new AtomicHistogram(Duration.ofMinutes(2).toNanos(), 2);
        LongAccumulator worstWait = new LongAccumulator(Math::max, 0);
        LongAdder completed = new LongAdder();
        AtomicLong issued = new AtomicLong();
        long start = System.nanoTime();
        long from = start + warmUp.toNanos();
        long until = from + measured.toNanos();
        List<Thread> running = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            int thread = i;
            running.add(threadFactory.newThread(() -> {
                for (long due = nextDue(start, issued); due < until; due = nextDue(start, issued)) {
                    long servedAt = makeOrExit(request, thread);
                    long done = System.nanoTime();
                    if (done > from) {
                        latencies.recordValue(done - Math.max(due, from));
                        worstWait.accumulate(servedAt - Math.max(due, from));
                        completed.add(done < until ? 1 : 0);
                    }
                }
            }));
            running.get(i).start();
        }
        for (Thread thread : running) {
            thread.join();
        }
        return new double[] {
            completed.sum() / (double) measured.toMillis(),
            latencies.getValueAtPercentile(50) / 1e6,
            latencies.getValueAtPercentile(99) / 1e6,
            latencies.getValueAtPercentile(99.9) / 1e6,
            latencies.getMaxValue() / 1e6,
            worstWait.get() / 1e6
        };
    }

    /** Waits until the next request is due. */
    private long nextDue(long start, AtomicLong issued) {
        if (rate == 0) {
            return System.nanoTime();
        }
        long number = issued.getAndIncrement();
        long due = start + (long) ((number - number % burst) * 1e9 / rate);
        for (long now = System.nanoTime(); now < due; now = System.nanoTime()) {
            LockSupport.parkNanos(due - now);
        }
        return due;
    }

    /** A failed request makes the figures meaningless. */
    private static long makeOrExit(Request request, int thread) {
        try {
            return request.make(thread);
        } catch (Exception e) {
            System.out.println("failed: " + e);
            System.exit(1);
            throw new AssertionError(e);
        }
    }
}
