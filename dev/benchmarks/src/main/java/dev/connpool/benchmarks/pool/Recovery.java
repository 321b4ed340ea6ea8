package dev.connpool.benchmarks.pool;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** How soon a pool serves: after its creation, and after an outage. */
final class Recovery {
    private static final int SIZE = 16;
    private static final int OUTAGES = 8;
    private static final long RETRY_MILLIS = 5;

    private Recovery() {}

    static double[] coldStart(Contender contender) throws Exception {
        contender.startFull(2); // loads the classes
        StubServer server = new StubServer();
        server.openNanos = ofMillis(50).toNanos();
        CountDownLatch served = new CountDownLatch(SIZE);
        long start = System.nanoTime();
        Subject<?> subject = contender.start(SIZE, server);
        for (int i = 0; i < SIZE; i++) {
            new Thread(Workload.orExit(() -> {
                        subject.borrow();
                        served.countDown();
                    }))
                    .start();
        }
        served.await();
        return new double[] {(System.nanoTime() - start) / 1e6};
    }

    /** Several pools side by side, whose outages end at different points of their back-off. */
    static double[] outage(Contender contender, boolean portClosed) throws Exception {
        contender.startFull(2);
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<double[]>> outages = new ArrayList<>();
        for (int i = 0; i < OUTAGES; i++) {
            Duration length = ofSeconds(10).plusMillis(137L * i);
            outages.add(threads.submit(() -> oneOutage(contender, portClosed, length, threads)));
        }
        DoubleSummaryStatistics delay = new DoubleSummaryStatistics();
        DoubleSummaryStatistics attempts = new DoubleSummaryStatistics();
        for (Future<double[]> outage : outages) {
            delay.accept(outage.get()[0]);
            attempts.accept(outage.get()[1]);
        }
        return new double[] {delay.getAverage(), delay.getMax(), attempts.getAverage()};
    }

    private static double[] oneOutage(Contender contender, boolean portClosed, Duration length, ExecutorService threads)
            throws Exception {
        StubServer server = new StubServer();
        server.down = true;
        server.portClosed = portClosed;
        Subject<?> subject = contender.start(SIZE, server);
        Future<Long> servedAt = threads.submit(() -> {
            while (true) {
                try {
                    subject.borrow();
                    return System.nanoTime();
                } catch (Exception refused) {
                    Thread.sleep(RETRY_MILLIS);
                }
            }
        });
        Thread.sleep(length.toMillis());
        long attempts = server.attempts.get();
        long backAt = System.nanoTime();
        server.down = false;
        return new double[] {(servedAt.get() - backAt) / 1e6, (double) attempts};
    }
}
