package dev.connpool.benchmarks.pool;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * More threads than connections, each borrowing in a loop. A share is a thread's borrows over the mean. The longest hold
 * shows the machine's own worst stall, which no pool can keep from those who wait.
 */
final class Crowd {
    private static final Duration RAMP_UP = ofMillis(400);
    private static final Duration REHEARSAL = ofMillis(600);
    private static final Duration MEASURED = ofSeconds(Long.getLong("seconds", 4));
    private static final long HOLD_NANOS = 100_000;

    private enum Phase {
        WARMING,
        MEASURING,
        DONE
    }

    private final LongAccumulator worstWait = new LongAccumulator(Math::max, 0);
    private final LongAccumulator longestHold = new LongAccumulator(Math::max, 0);
    private final long[] borrows;
    private final ThreadFactory threadFactory;
    private volatile Phase phase = Phase.WARMING;
    private volatile long measuringSince;

    Crowd(int threads, ThreadFactory threadFactory) {
        this.borrows = new long[threads];
        this.threadFactory = threadFactory;
    }

    <L> double[] holding(Subject<L> subject, long pauseNanos) throws InterruptedException {
        double perSecond = rehearseAndRun(() -> {
            long asked = System.nanoTime();
            L lease = subject.borrow();
            // A wait counts from the start of the measurement, and to its own end even if that comes later.
            long served = System.nanoTime();
            hold(HOLD_NANOS);
            if (phase != Phase.WARMING) {
                long now = System.nanoTime();
                worstWait.accumulate(Math.min(served - asked, served - measuringSince));
                longestHold.accumulate(Math.min(now - served, now - measuringSince));
            }
            subject.giveBack(lease);
            hold(pauseNanos);
        });
        return new double[] {perSecond / 1e3, worstWait.get() / 1e6, longestHold.get() / 1e6, leastShare(), mostShare()
        };
    }

    <L> double[] spinning(Subject<L> subject) throws InterruptedException {
        double perSecond = rehearseAndRun(() -> subject.giveBack(subject.borrow()));
        return new double[] {perSecond / 1e6, leastShare(), mostShare()};
    }

    /** In a loop, since a wake-up left over from the pool would cut a single park short. */
    private static void hold(long nanos) {
        long end = System.nanoTime() + nanos;
        for (long left = nanos; left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    /** Rehearsals take every branch, so that recompiling does not compete for the CPU during the measurement. */
    private double rehearseAndRun(Workload.Task cycle) throws InterruptedException {
        run(cycle, REHEARSAL);
        run(cycle, REHEARSAL);
        return run(cycle, MEASURED);
    }

    private double run(Workload.Task cycle, Duration time) throws InterruptedException {
        phase = Phase.WARMING;
        worstWait.reset();
        longestHold.reset();
        CountDownLatch go = new CountDownLatch(1);
        List<Thread> threads = IntStream.range(0, borrows.length)
                .mapToObj(index -> threadFactory.newThread(Workload.orExit(() -> {
                    go.await();
                    long counted = 0;
                    while (phase != Phase.DONE) {
                        counted += once(cycle);
                    }
                    borrows[index] = counted;
                })))
                .toList();
        threads.forEach(Thread::start);
        go.countDown();
        Thread.sleep(RAMP_UP.toMillis());
        measuringSince = System.nanoTime();
        phase = Phase.MEASURING;
        Thread.sleep(time.toMillis());
        phase = Phase.DONE;
        long nanos = System.nanoTime() - measuringSince;
        for (Thread thread : threads) {
            thread.join();
        }
        return counts().getSum() * 1e9 / nanos;
    }

    private int once(Workload.Task cycle) throws Exception {
        cycle.run();
        return phase == Phase.MEASURING ? 1 : 0;
    }

    private LongSummaryStatistics counts() {
        return Arrays.stream(borrows).summaryStatistics();
    }

    private double leastShare() {
        return counts().getMin() / counts().getAverage();
    }

    private double mostShare() {
        return counts().getMax() / counts().getAverage();
    }
}
