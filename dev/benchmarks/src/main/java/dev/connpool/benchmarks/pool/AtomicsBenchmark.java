package dev.connpool.benchmarks.pool;

import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** What the processor charges for taking and giving back one word, with no pool around it. */
@State(Scope.Thread)
public class AtomicsBenchmark {
    private final AtomicInteger word = new AtomicInteger();
    private volatile boolean wanted;

    /** Stormpot's return. It orders nothing, and does not look for waiters. */
    @Benchmark
    public boolean casThenUnorderedStore() {
        boolean taken = word.compareAndSet(0, 1);
        word.setOpaque(0);
        return taken;
    }

    /** The least that shows one borrower's writes to the next. */
    @Benchmark
    public boolean casThenReleaseStore() {
        boolean taken = word.compareAndSet(0, 1);
        word.setRelease(0);
        return taken;
    }

    /** The least that also cannot miss a waiter: ConnPool's return. */
    @Benchmark
    public boolean casThenVolatileStoreAndLoad() {
        boolean taken = word.compareAndSet(0, 1);
        word.set(0);
        return taken && !wanted;
    }
}
