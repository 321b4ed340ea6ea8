package dev.connpool.benchmarks.pool;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** One thread borrows and another returns, as in asynchronous code, with up to four leases on their way. */
final class Relay {
    private static final int IN_FLIGHT = 4;
    private static final int SPACING = 32; // one cell to a cache line
    private static final int BATCH = 10_000;

    private Relay() {}

    static <L> double[] run(Subject<L> subject) throws Exception {
        AtomicReferenceArray<@Nullable L> ring = new AtomicReferenceArray<>((IN_FLIGHT + 1) * SPACING);
        new Thread(Workload.orExit(() -> {
                    while (true) {
                        returnBatch(subject, ring);
                    }
                }))
                .start();
        borrowFor(ofMillis(1500), subject, ring);
        return new double[] {borrowFor(ofSeconds(2), subject, ring) / 1e6};
    }

    private static <L> double borrowFor(Duration time, Subject<L> subject, AtomicReferenceArray<@Nullable L> ring)
            throws Exception {
        long start = System.nanoTime();
        long borrows = 0;
        for (; System.nanoTime() - start < time.toNanos(); borrows += BATCH) {
            borrowBatch(subject, ring);
        }
        return borrows * 1e9 / (System.nanoTime() - start);
    }

    private static <L> void borrowBatch(Subject<L> subject, AtomicReferenceArray<@Nullable L> ring) throws Exception {
        for (int i = 0; i < BATCH; i++) {
            L lease = subject.borrow();
            while (ring.get(cell(i)) != null) {
                Thread.onSpinWait();
            }
            ring.setRelease(cell(i), lease);
        }
    }

    private static <L> void returnBatch(Subject<L> subject, AtomicReferenceArray<@Nullable L> ring) throws Exception {
        for (int i = 0; i < BATCH; i++) {
            L lease;
            while ((lease = ring.get(cell(i))) == null) {
                Thread.onSpinWait();
            }
            ring.setRelease(cell(i), null);
            subject.giveBack(lease);
        }
    }

    private static int cell(int index) {
        return (index % IN_FLIGHT + 1) * SPACING;
    }
}
