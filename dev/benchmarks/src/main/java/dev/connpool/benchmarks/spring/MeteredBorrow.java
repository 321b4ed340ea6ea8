package dev.connpool.benchmarks.spring;

import dev.connpool.autoconfigure.actuate.PoolMetrics;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** An uncontended borrow and return, with and without the meters bound to a Prometheus registry. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(2)
@Warmup(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 4, time = 500, timeUnit = TimeUnit.MILLISECONDS)
public class MeteredBorrow {

    @Param({"false", "true"})
    public boolean meters;

    private final ConnectionPool<Object> pool = ConnectionPool.create(
            "bench",
            Object::new,
            PoolSettings.builder().initSize(8).maxActive(8).build());

    /** Binds the meters, if this run has them. */
    @Setup
    public void bind() {
        if (meters) {
            new PoolMetrics("bench", pool).bindTo(new PrometheusMeterRegistry(PrometheusConfig.DEFAULT));
        }
    }

    /** Closes the pool. */
    @TearDown
    public void close() {
        pool.close();
    }

    /** Borrows and returns. */
    @Benchmark
    public Object borrow() {
        try (Lease<Object> lease = pool.acquire()) {
            return lease.get();
        }
    }
}
