package dev.connpool.benchmarks.pool;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Whether a borrow costs more in a large pool. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the fields
public class SizeBenchmark {
    @Param({"8", "128", "1024"})
    public int size;

    /** The one idle connection is then the last that a scan would find. */
    @Param({"false", "true"})
    public boolean nearlyFull;

    private final Queue<Lease<Object>> out = new ArrayDeque<>();
    private ConnectionPool<Object> pool;

    @Setup
    public void start() {
        pool = ConnectionPool.create(
                "bench",
                Object::new,
                PoolSettings.builder().initSize(size).maxActive(size).build());
        for (int i = 1; nearlyFull && i < size; i++) {
            out.add(pool.acquire());
        }
    }

    @TearDown
    public void stop() {
        pool.close(Duration.ZERO);
    }

    @Benchmark
    public Object borrowAndReturn() {
        try (Lease<Object> lease = pool.acquire()) {
            return lease.get();
        }
    }

    /** As an event loop does: the lease that ends is the oldest, so the thread's last connection is never free. */
    @Benchmark
    public void returnTheOldest() {
        out.add(pool.acquire());
        out.remove().close();
    }
}
