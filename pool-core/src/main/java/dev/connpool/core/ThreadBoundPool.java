package dev.connpool.core;

import static dev.connpool.core.internal.util.Arguments.notNegative;
import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.internal.util.Executions;
import dev.connpool.core.internal.util.ForwardingLease;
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
                .or(() -> pool.tryAcquire().map(lease -> bind(holder, lease)));
    }

    @Override
    public Optional<Lease<C>> tryAcquireIdle() {
        AtomicReference<@Nullable Outermost> holder = bound.get();
        return Optional.ofNullable(nested(holder, false))
                .or(() -> pool.tryAcquireIdle().map(lease -> bind(holder, lease)));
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

    @Override
    public CompletableFuture<Void> closeAsync(Duration drainTimeout) {
        return pool.closeAsync(drainTimeout);
    }

    /** The pool behind this view, whose leases are not shared. */
    ConnectionPool<C> unshared() {
        return pool;
    }

    /** Whether the calling thread holds a lease that its next borrow would share. */
    boolean isBound() {
        Outermost outermost = bound.get().getOpaque();
        return outermost != null && outermost.isLive();
    }

    /** Null stands for {@code max-wait}. */
    private Lease<C> borrow(@Nullable Duration maxWait, boolean forCallback) {
        AtomicReference<@Nullable Outermost> holder = bound.get();
        Lease<C> nested = nested(holder, forCallback);
        return nested != null ? nested : bind(holder, maxWait == null ? pool.acquire() : pool.acquire(maxWait));
    }

    private @Nullable Lease<C> nested(AtomicReference<@Nullable Outermost> holder, boolean forCallback) {
        Outermost outermost = holder.getOpaque();
        return outermost == null || !outermost.isLive() ? null : outermost.nest(forCallback);
    }

    private Lease<C> bind(AtomicReference<@Nullable Outermost> holder, Lease<C> lease) {
        Outermost outermost = new Outermost(holder, lease);
        holder.setOpaque(outermost);
        return outermost;
    }

    /** One caller's share of the pool's lease. */
    private abstract class Share extends ForwardingLease<C> {
        final Lease<C> lease;

        /** Where another thread may share the connection, this is written under the outermost lease's monitor. */
        boolean ended;

        Share(Lease<C> lease) {
            this.lease = lease;
        }

        /** Ends this share. {@code all} means that the connection has been discarded, which ends the others too. */
        abstract void end(boolean all);

        @Override
        protected Lease<C> delegate() {
            return ended ? new Ended() : lease;
        }

        @Override
        protected void discarded() {
            if (!ended) {
                end(true);
            }
        }

        @Override
        public void close() {
            end(false);
        }
    }

    /** What a share that has ended forwards to, since the connection may still be another share's. */
    private final class Ended implements Lease<C> {
        @Override
        public C get() {
            throw new IllegalStateException("This lease of pool '" + name() + "' has ended");
        }

        @Override
        public boolean isBrokenBy(Throwable failure) {
            return true;
        }

        @Override
        public boolean discardIfStale(Throwable failure) {
            return false;
        }

        @Override
        public void discard() {}

        @Override
        public void close() {}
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

        Outermost(AtomicReference<@Nullable Outermost> holder, Lease<C> lease) {
            super(lease);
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

    private final class Nested extends Share {
        private final Outermost outermost;
        private boolean atWork;

        Nested(Outermost outermost, boolean forCallback) {
            super(outermost.lease);
            this.outermost = outermost;
            this.atWork = forCallback;
        }

        /** Who will return the connection is for the outermost lease to say. */
        @Override
        public void expectSameThread() {}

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
