package dev.connpool.core;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A view of a pool in which nested borrows on one thread share one connection, so that a nested call cannot deadlock a
 * full pool.
 *
 * <p>Closing the outermost lease returns the connection and ends the inner leases with it. Discarding any of them
 * discards the connection and ends them all; the thread's next borrow gets another.
 *
 * @param <C> the connection type
 */
public final class ThreadBoundPool<C> extends ForwardingPoolOwner implements ConnectionPool<C> {
    private final ConnectionPool<C> pool;

    /** Not a ThreadLocal, which a lease that is ended by another thread could not clear. */
    private final Map<Thread, Outermost> bound = new ConcurrentHashMap<>();

    private ThreadBoundPool(ConnectionPool<C> pool) {
        super(pool);
        this.pool = pool;
    }

    /** A view of {@code pool}. Only borrows through the same view share; closing it closes the pool. */
    public static <C> ConnectionPool<C> of(ConnectionPool<C> pool) {
        return pool instanceof ThreadBoundPool ? pool : new ThreadBoundPool<>(pool);
    }

    @Override
    public Lease<C> acquire() {
        Lease<C> nested = nested();
        return nested != null ? nested : bind(pool.acquire());
    }

    @Override
    public Lease<C> acquire(Duration maxWait) {
        Lease<C> nested = nested();
        return nested != null ? nested : bind(pool.acquire(maxWait));
    }

    @Override
    public Optional<Lease<C>> tryAcquire() {
        return Optional.ofNullable(nested()).or(() -> pool.tryAcquire().map(this::bind));
    }

    /** A future belongs to no thread, so its lease is not shared. */
    @Override
    public CompletableFuture<Lease<C>> acquireAsync(Duration maxWait) {
        return pool.acquireAsync(maxWait);
    }

    @Override
    public void probe() {
        pool.probe();
    }

    @Override
    public String server() {
        return pool.server();
    }

    @Override
    public PoolStats stats() {
        return pool.stats();
    }

    private @Nullable Lease<C> nested() {
        Outermost outermost = bound.get(Thread.currentThread());
        return outermost != null && outermost.isLive() ? new Nested(outermost) : null;
    }

    private Lease<C> bind(Lease<C> lease) {
        Outermost outermost = new Outermost(lease);
        bound.put(outermost.thread, outermost);
        if (bound.size() > settings().maxActive()) {
            // Only leases that the pool took away, as leaks, can make it this large.
            bound.values().removeIf(held -> !held.isLive());
        }
        return outermost;
    }

    private final class Outermost implements Lease<C> {
        private final Thread thread = Thread.currentThread();
        private final Lease<C> lease;

        Outermost(Lease<C> lease) {
            this.lease = lease;
        }

        boolean isLive() {
            try {
                lease.get();
                return true;
            } catch (IllegalStateException ended) {
                return false;
            }
        }

        @Override
        public C get() {
            return lease.get();
        }

        @Override
        public boolean isBrokenBy(Throwable failure) {
            return lease.isBrokenBy(failure);
        }

        @Override
        public void discard() {
            bound.remove(thread, this);
            lease.discard();
        }

        @Override
        public void close() {
            bound.remove(thread, this);
            lease.close();
        }
    }

    private final class Nested implements Lease<C> {
        private final Lease<C> outermost;
        private volatile boolean ended;

        Nested(Lease<C> outermost) {
            this.outermost = outermost;
        }

        @Override
        public C get() {
            if (ended) {
                throw new IllegalStateException("This lease of pool '" + name() + "' has ended");
            }
            return outermost.get();
        }

        @Override
        public boolean isBrokenBy(Throwable failure) {
            return ended || outermost.isBrokenBy(failure);
        }

        @Override
        public void discard() {
            if (!ended) {
                ended = true;
                outermost.discard();
            }
        }

        @Override
        public void close() {
            ended = true;
        }
    }
}
