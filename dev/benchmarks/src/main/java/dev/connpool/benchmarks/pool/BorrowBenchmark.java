package dev.connpool.benchmarks.pool;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** Borrows and returns with connections to spare. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the fields
public class BorrowBenchmark {
    private static final int THREADS_PER_CALL = 1000;

    @Param
    public Contender contender;

    @Param("8")
    public int size;

    private Subject<?> subject;

    @Setup
    public void start() throws Exception {
        subject = contender.startFull(size);
    }

    @Benchmark
    public void borrowAndReturn(Blackhole sink) throws Exception {
        subject.cycle(sink);
    }

    @Benchmark
    @OperationsPerInvocation(THREADS_PER_CALL)
    public void newVirtualThread(Blackhole sink) throws InterruptedException {
        ThreadFactory threads = Workload.virtualThreads();
        CountDownLatch done = new CountDownLatch(THREADS_PER_CALL);
        Runnable borrow = Workload.orExit(() -> {
            subject.cycle(sink);
            done.countDown();
        });
        for (int i = 0; i < THREADS_PER_CALL; i++) {
            threads.newThread(borrow).start();
        }
        done.await();
    }
}
