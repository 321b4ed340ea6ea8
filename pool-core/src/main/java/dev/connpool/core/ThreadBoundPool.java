package dev.connpool.core;

import static dev.connpool.core.internal.util.Arguments.notNegative;
import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.internal.util.Executions;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A view of a pool in which nested borrows on one thread share one connection, so that a nested call cannot deadlock a
 * full pool.
 *
 * <p>Closing the outermost lease returns the connection and ends the inner leases with it. But where an inner lease may
 * still be at work, on another thread or in a callback, the connection goes back when the last one is closed. Discarding
 * any of them discards the connection and ends them all; the thread's next borrow gets another.
 *
 * <p>A lease that was never closed would hold its thread to one connection through every eviction. So after an eviction,
 * a borrow discards an outermost lease that has no open inner one, and fails with a {@link PoolException}; the next gets
 * another connection. A callback cannot be forgotten, so inside {@link #execute} the connection is always shared.
 *
 * @param <C> the connection type
 */
public final class ThreadBoundPool<C> extends ForwardingPoolOwner implements ConnectionPool<C> {
    private final ConnectionPool<C> pool;

    /**
     * Any thread can empty the holder, and an empty one keeps none of the application's classes on its thread. Only its own
     * thread fills it or uses its content, so that needs no memory barrier.
     */
    @SuppressWarnings("ThreadLocalUsage") // Each view has its own.
    private final ThreadLocal<AtomicReference<@Nullable Outermost>> bound =
            ThreadLocal.withInitial(AtomicReference::new);

    private ThreadBoundPool(ConnectionPool<C> pool) {
        super(pool);
        this.pool = pool;
    }

    /** A view of {@code pool}. Only borrows through the same view share; closing it closes the pool. */
    public static <C> ConnectionPool<C> of(ConnectionPool<C> pool) {
        return notNull(pool, "pool") instanceof ThreadBoundPool ? pool : new ThreadBoundPool<>(pool);
    }

    @Override
    public Lease<C> acquire() {
        return borrow(null, false);
    }

    @Override
    public Lease<C> acquire(Duration maxWait) {
        return borrow(notNegative(maxWait, "max-wait"), false);
    }

    @Override
    public Optional<Lease<C>> tryAcquire() {
        AtomicReference<@Nullable Outermost> holder = bound.get();
        return Optional.ofNullable(nested(holder, false))
                .or(() -> pool.tryAcquire().map(lease -> bind(holder, lease, false)));
    }

    @Override
    public Optional<Lease<C>> tryAcquireIdle() {
        AtomicReference<@Nullable Outermost> holder = bound.get();
        return Optional.ofNullable(nested(holder, false))
                .or(() -> pool.tryAcquireIdle().map(lease -> bind(holder, lease, false)));
    }

    @Override
    public <R extends @Nullable Object, E extends Exception> R execute(ConnectionCallback<C, R, E> callback) throws E {
        return Executions.execute(() -> borrow(null, true), callback);
    }

    @Override
    public <R extends @Nullable Object, E extends Exception> R executeIdempotent(ConnectionCallback<C, R, E> callback)
            throws E {
        return Executions.executeIdempotent(
                wait -> borrow(wait, true), settings().maxWait(), System::nanoTime, callback);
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

    /** Null stands for {@code max-wait}. */
    private Lease<C> borrow(@Nullable Duration maxWait, boolean forCallback) {
        AtomicReference<@Nullable Outermost> holder = bound.get();
        Lease<C> nested = nested(holder, forCallback);
        return nested != null
                ? nested
                : bind(holder, maxWait == null ? pool.acquire() : pool.acquire(maxWait), forCallback);
    }

    private @Nullable Lease<C> nested(AtomicReference<@Nullable Outermost> holder, boolean forCallback) {
        Outermost outermost = holder.getOpaque();
        if (outermost == null || !outermost.isLive()) {
            return null;
        }
        if (outermost.lease.isEvicted() && outermost.mayBeForgotten()) {
            outermost.discard();
            // It may also be in a transaction, and work on another connection would commit apart from it.
            throw new PoolException(
                    pool + " was evicted while this thread held a lease, and has discarded that lease. Close every"
                            + " lease, and use execute for work that must outlast an eviction",
                    null);
        }
        return forCallback && outermost.forCallback ? new InnerCallback(outermost) : outermost.nest(forCallback);
    }

    private Lease<C> bind(AtomicReference<@Nullable Outermost> holder, Lease<C> lease, boolean forCallback) {
        Outermost outermost = new Outermost(holder, lease, forCallback);
        holder.setOpaque(outermost);
        return outermost;
    }

    /** One caller's share of the pool's lease. */
    private abstract class Share implements Lease<C> {
        final Lease<C> lease;
        final boolean forCallback;

        /** Where another thread may share the connection, this is written under the outermost lease's monitor. */
        boolean ended;

        Share(Lease<C> lease, boolean forCallback) {
            this.lease = lease;
            this.forCallback = forCallback;
        }

        /** Ends this share. {@code all} means that the connection has been discarded, which ends the others too. */
        abstract void end(boolean all);

        @Override
        public C get() {
            if (ended) {
                throw new IllegalStateException("This lease of pool '" + name() + "' has ended");
            }
            return lease.get();
        }

        @Override
        public boolean isBrokenBy(Throwable failure) {
            return ended || lease.isBrokenBy(failure);
        }

        @Override
        public void expectLongUse() {
            if (!ended) {
                lease.expectLongUse();
            }
        }

        @Override
        public void reportLeak() {
            if (!ended) {
                lease.reportLeak();
            }
        }

        @Override
        public boolean isEvicted() {
            return !ended && lease.isEvicted();
        }

        @Override
        public void discard() {
            if (!ended) {
                lease.discard();
                end(true);
            }
        }

        @Override
        public boolean discardIfStale(Throwable failure) {
            boolean stale = !ended && lease.discardIfStale(failure);
            if (stale) {
                end(true);
            }
            return stale;
        }

        @Override
        public void close() {
            end(false);
        }
    }

    /** Its monitor guards the counts. */
    private final class Outermost extends Share {
        private final Thread thread = Thread.currentThread();
        private final AtomicReference<@Nullable Outermost> holder;
        private int inner;

        /** Only its own thread uses this. */
        private boolean everNested;

        /** The inner leases that may be at work while this thread closes the outermost. */
        private int innerAtWork;

        Outermost(AtomicReference<@Nullable Outermost> holder, Lease<C> lease, boolean forCallback) {
            super(lease, forCallback);
            this.holder = holder;
        }

        /** False if the pool has taken the connection away. */
        boolean isLive() {
            try {
                lease.get();
                return true;
            } catch (IllegalStateException takenAway) {
                return false;
            }
        }

        synchronized boolean mayBeForgotten() {
            return !forCallback && inner == 0;
        }

        boolean isOnOwnThread() {
            return thread.equals(Thread.currentThread());
        }

        synchronized @Nullable Lease<C> nest(boolean innerCallback) {
            if (ended) {
                return null;
            }
            everNested = true;
            inner++;
            innerAtWork += innerCallback ? 1 : 0;
            return new Nested(this, innerCallback);
        }

        /** True if the connection is to go back now. */
        private synchronized boolean markEnded(boolean all) {
            boolean last = !ended && (all || inner == 0 || (innerAtWork == 0 && isOnOwnThread()));
            ended = true;
            inner = last ? 0 : inner;
            return last;
        }

        @Override
        void end(boolean all) {
            // Only its own thread nests, and the pool's lease may be ended twice, so the usual case needs no monitor.
            boolean last = (isOnOwnThread() && !everNested) || markEnded(all);
            ended = true;
            if (!isOnOwnThread()) {
                holder.compareAndSet(this, null);
            } else if (equals(holder.getOpaque())) {
                holder.setOpaque(null);
            }
            if (last) {
                lease.close();
            }
        }
    }

    /** A callback inside a callback ends first and on the same thread, so it need not be counted. */
    private final class InnerCallback extends Share {
        private final Outermost outermost;

        InnerCallback(Outermost outermost) {
            super(outermost.lease, true);
            this.outermost = outermost;
        }

        @Override
        void end(boolean all) {
            if (all) {
                outermost.end(true);
            }
        }
    }

    private final class Nested extends Share {
        private final Outermost outermost;
        private boolean atWork;

        Nested(Outermost outermost, boolean forCallback) {
            super(outermost.lease, forCallback);
            this.outermost = outermost;
            this.atWork = forCallback;
        }

        @Override
        public C get() {
            if (!outermost.isOnOwnThread()) {
                synchronized (outermost) {
                    // If the outermost lease has just ended this one, the pool's lease may not show it yet.
                    ended |= outermost.inner == 0;
                    outermost.innerAtWork += ended || atWork ? 0 : 1;
                    atWork = true;
                }
            }
            return super.get();
        }

        @Override
        void end(boolean all) {
            boolean last;
            synchronized (outermost) {
                if (ended) {
                    return;
                }
                ended = true;
                outermost.innerAtWork -= atWork ? 1 : 0;
                last = outermost.inner > 0 && --outermost.inner == 0 && outermost.ended;
            }
            if (all) {
                outermost.end(true);
            } else if (last) {
                lease.close();
            }
        }
    }
}
