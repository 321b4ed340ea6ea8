package dev.connpool.core.internal;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.internal.util.ForwardingLease;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The future of a borrow. However its caller abandons it, the lease is not lost.
 *
 * <p>In {@code acquireAsync().thenCompose(work).orTimeout(...)} the timeout completes only a derived future. Its function
 * is then skipped, so nobody would end the lease. Whether other code still wants the lease cannot be known. So once a
 * derived future has been abandoned, a lease that no continuation has touched goes back to the pool, and if its {@code get}
 * is called after all, that borrows again.
 */
class LeaseFuture<L extends Lease<?>> extends CompletableFuture<L> {
    private @Nullable Reclaimable<?> reclaimable;
    private volatile boolean delivered;
    private volatile boolean abandoned;

    /** The future of a borrow that did not have to wait. An asynchronous continuation of it can still be skipped. */
    static <C, L extends Lease<C>> LeaseFuture<L> completed(
            Lease<C> lease, ConnectionPool<C> pool, Function<Lease<C>, L> as) {
        LeaseFuture<L> future = new LeaseFuture<>();
        future.deliver(as.apply(future.reclaimable(lease, pool)));
        return future;
    }

    /** Gives up the wait, if it is still going on. Called whenever this future is completed, by anyone. */
    void stopWaiting() {}

    /** Wraps the pool's lease, for {@link #deliver}. */
    final <C> Lease<C> reclaimable(Lease<C> lease, ConnectionPool<C> pool) {
        Reclaimable<C> wrapped = new Reclaimable<>(lease, pool);
        reclaimable = wrapped;
        return wrapped;
    }

    /** Completes this future, or ends the lease if nobody wants it any more. It is safe to repeat. */
    @SuppressWarnings("ReferenceEquality")
    final void deliver(L lease) {
        boolean taken = super.complete(lease) || (!isCompletedExceptionally() && getNow(null) == lease);
        delivered = true;
        if (!taken || abandoned) {
            reclaim();
        }
    }

    private void reclaim() {
        if (delivered && reclaimable != null) {
            reclaimable.reclaim();
        }
    }

    @Override
    public final boolean complete(@Nullable L value) {
        stopWaiting();
        return super.complete(value);
    }

    @Override
    public final boolean completeExceptionally(Throwable failure) {
        stopWaiting();
        return super.completeExceptionally(failure);
    }

    @Override
    public final boolean cancel(boolean mayInterruptIfRunning) {
        boolean cancelled = super.cancel(mayInterruptIfRunning);
        stopWaiting();
        return cancelled;
    }

    @Override
    public final <U> CompletableFuture<U> newIncompleteFuture() {
        return new Derived<>();
    }

    /** A future's own function completes it through none of these methods. */
    private final class Derived<T> extends CompletableFuture<T> {
        @Override
        public boolean complete(@Nullable T value) {
            return abandonIf(super.complete(value));
        }

        @Override
        public boolean completeExceptionally(Throwable failure) {
            return abandonIf(super.completeExceptionally(failure));
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            return abandonIf(super.cancel(mayInterruptIfRunning));
        }

        @Override
        public <U> CompletableFuture<U> newIncompleteFuture() {
            return new Derived<>();
        }

        private boolean abandonIf(boolean completed) {
            if (completed) {
                abandoned = true;
                reclaim();
            }
            return completed;
        }
    }

    private enum State {
        TOUCHED,
        RECLAIMED
    }

    private static final class Reclaimable<C> extends ForwardingLease<C> {
        @SuppressWarnings("rawtypes")
        private static final AtomicReferenceFieldUpdater<Reclaimable, State> STATE =
                AtomicReferenceFieldUpdater.newUpdater(Reclaimable.class, State.class, "state");

        private final ConnectionPool<C> pool;
        private Lease<C> lease;
        private volatile @Nullable State state;

        Reclaimable(Lease<C> lease, ConnectionPool<C> pool) {
            this.lease = lease;
            this.pool = pool;
        }

        void reclaim() {
            Lease<C> first = lease;
            if (STATE.compareAndSet(this, null, State.RECLAIMED)) {
                first.close();
            }
        }

        @Override
        protected Lease<C> delegate() {
            if (state == null) {
                STATE.compareAndSet(this, null, State.TOUCHED);
            }
            return lease;
        }

        @Override
        protected void discarded() {
            state = State.TOUCHED;
        }

        @Override
        public void close() {
            STATE.lazySet(this, State.TOUCHED); // A reclaim that races with this ends the same lease.
            lease.close();
        }

        @Override
        public C get() {
            if (state != State.TOUCHED && STATE.getAndSet(this, State.TOUCHED) == State.RECLAIMED) {
                lease = pool.acquire();
            }
            return lease.get();
        }
    }
}
