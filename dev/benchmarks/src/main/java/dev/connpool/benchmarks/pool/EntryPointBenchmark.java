package dev.connpool.benchmarks.pool;

import dev.connpool.core.ClosingProxy;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.KeyedPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolStats;
import dev.connpool.core.PooledClient;
import dev.connpool.core.ResettingConnectionFactory;
import dev.connpool.core.ThreadBoundPool;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** One borrow, one call on the connection and one return, through each way in. */
@State(Scope.Benchmark)
public class EntryPointBenchmark {
    private static final PoolSettings SETTINGS =
            PoolSettings.builder().initSize(8).maxActive(8).build();

    private final ConnectionPool<Session> pool = ConnectionPool.create("plain", Counter::new, SETTINGS);
    private final ConnectionPool<Session> threadBound = ThreadBoundPool.of(pool);
    private final ConnectionPool<Session> resetting = ConnectionPool.create("resetting", new Resetter(), SETTINGS);
    private final KeyedPool<String, Session> keyed = KeyedPool.create("keyed", key -> Counter::new, SETTINGS);
    private final Session client = PooledClient.of(Session.class, pool);
    private final Session repeatingClient = PooledClient.of(Session.class, pool, "call");

    /** Whatever is stored here escapes, as a decorator's lease does, so that the JIT cannot remove it. */
    public @Nullable Object stored;

    /** The connection type. */
    public interface Session extends AutoCloseable {
        int call();

        @Override
        default void close() {}
    }

    private static final class Counter implements Session {
        private int calls;

        @Override
        public int call() {
            return calls++ & 1;
        }
    }

    private static final class Resetter implements ResettingConnectionFactory<Session> {
        @Override
        public Session open() {
            return new Counter();
        }

        @Override
        public void reset(Session session) {}
    }

    @Benchmark
    public int acquire() {
        try (Lease<Session> lease = pool.acquire()) {
            return lease.get().call();
        }
    }

    @Benchmark
    public int tryAcquire() {
        try (Lease<Session> lease = pool.tryAcquire().orElseThrow()) {
            return lease.get().call();
        }
    }

    @Benchmark
    public int execute() {
        return pool.execute(Session::call);
    }

    @Benchmark
    public int executeWithReset() {
        return resetting.execute(Session::call);
    }

    @Benchmark
    public int keyedAcquire() {
        try (Lease<Session> lease = keyed.acquire("a")) {
            return lease.get().call();
        }
    }

    @Benchmark
    public int keyedExecute() {
        return keyed.execute("a", Session::call);
    }

    @Benchmark
    public int pooledClient() {
        return client.call();
    }

    @Benchmark
    public int pooledClientIdempotent() {
        return repeatingClient.call();
    }

    /** The floor of a thread-bound lease, which must store the pool's. */
    @Benchmark
    public int floorStoredLease() {
        try (Lease<Session> lease = pool.acquire()) {
            stored = lease;
            return lease.get().call();
        }
    }

    /** The floor of the closing proxy: a proxy of the JDK that guards against nothing. */
    @Benchmark
    public int floorStoredProxy() {
        Lease<Session> lease = pool.acquire();
        InvocationHandler handler = (proxy, method, arguments) -> {
            if (method.getName().equals("close")) {
                lease.close();
                return null;
            }
            return method.invoke(lease.get(), arguments);
        };
        try (Session session = (Session)
                Proxy.newProxyInstance(Session.class.getClassLoader(), new Class<?>[] {Session.class}, handler)) {
            stored = session;
            return session.call();
        }
    }

    @Benchmark
    public int closingProxy() {
        try (Session session = ClosingProxy.of(Session.class, pool.acquire())) {
            return session.call();
        }
    }

    @Benchmark
    public int threadBound() {
        return threadBound.execute(Session::call);
    }

    @Benchmark
    public int threadBoundNested() {
        return threadBound.execute(outer -> threadBound.execute(Session::call));
    }

    @Benchmark
    public PoolStats stats() {
        return pool.stats();
    }
}
