package dev.connpool.benchmarks.balanced;

import dev.connpool.core.BalancedPool;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import java.util.List;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** One uncontended borrow and return. */
@State(Scope.Benchmark)
public class OverheadBenchmark {
    private static final PoolSettings SETTINGS =
            PoolSettings.builder().initSize(8).maxActive(8).build();

    private final ConnectionPool<Object> plain = ConnectionPool.create("plain", Object::new, SETTINGS);
    private final ConnectionPool<Object> three = balanced(3, BalancedPool.Policy.LEAST_LOADED);
    private final ConnectionPool<Object> thirty = balanced(30, BalancedPool.Policy.LEAST_LOADED);
    private final ConnectionPool<Object> inOrder = balanced(3, BalancedPool.Policy.IN_ORDER);

    private static ConnectionPool<Object> balanced(int count, BalancedPool.Policy policy) {
        List<Integer> servers = IntStream.range(0, count).boxed().toList();
        return BalancedPool.<Integer, Object>builder("balanced", servers, server -> Object::new)
                .settings(SETTINGS)
                .policy(policy)
                .build();
    }

    private static Object borrow(ConnectionPool<Object> pool) {
        try (Lease<Object> lease = pool.acquire()) {
            return lease.get();
        }
    }

    @Benchmark
    public Object plain() {
        return borrow(plain);
    }

    @Benchmark
    public Object threeServers() {
        return borrow(three);
    }

    @Benchmark
    public Object thirtyServers() {
        return borrow(thirty);
    }

    @Benchmark
    public Object inOrder() {
        return borrow(inOrder);
    }
}
