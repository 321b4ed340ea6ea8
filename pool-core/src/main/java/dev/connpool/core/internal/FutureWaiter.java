package dev.connpool.core.internal;

import dev.connpool.core.Lease;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A future that waits for a connection. The pool watches its deadline, and a worker completes it. */
final class FutureWaiter<C> extends Waiter<C> implements Runnable {
    final LeaseFuture future = new LeaseFuture();

    private final DefaultPool<C> pool;
    private boolean delivering;
    private @Nullable Lease<C> lease;

    FutureWaiter(DefaultPool<C> pool, long now, Duration maxWait, Duration openTimeout) {
        super(now, maxWait, openTimeout);
        this.pool = pool;
    }

    @Override
    void wake() {
        pool.completions.execute(this);
    }

    /** Completes the future with the answer, and so runs the user's continuations. */
    @Override
    public void run() {
        if (isAnswered() && beginDelivery()) {
            OutOfMemory.retry(this::deliver);
        }
    }

    private synchronized boolean beginDelivery() {
        boolean first = !delivering;
        delivering = true;
        return first;
    }

    private void deliver() {
        if (slot == null) {
            if (!future.isDone()) {
                future.completeExceptionally(pool.failureOf(this));
            }
            return;
        }
        if (lease == null) {
            lease = pool.leaseOf(this);
        }
        if (future.isUnwanted()) {
            future.cancel(false);
        }
        if (!future.complete(lease) && !future.holds(lease)) {
            Objects.requireNonNull(lease).close();
        }
    }

    /** Leaves the queue as soon as it is completed from outside. */
    final class LeaseFuture extends CompletableFuture<Lease<C>> {
        private volatile @Nullable CompletableFuture<?> onlyDependent;
        private volatile boolean severalDependents;

        @Override
        public boolean complete(@Nullable Lease<C> value) {
            leaveQueue();
            return super.complete(value);
        }

        @Override
        public boolean completeExceptionally(Throwable failure) {
            leaveQueue();
            return super.completeExceptionally(failure);
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            boolean cancelled = super.cancel(mayInterruptIfRunning);
            leaveQueue();
            return cancelled;
        }

        @Override
        public <U> CompletableFuture<U> newIncompleteFuture() {
            CompletableFuture<U> dependent = new CompletableFuture<>();
            if (onlyDependent != null) {
                severalDependents = true;
            }
            onlyDependent = dependent;
            return dependent;
        }

        /**
         * In {@code acquireAsync().thenCompose(work).orTimeout(...)} the timeout completes only the dependent future. Its
         * function is then skipped, so nobody would end the lease.
         */
        private boolean isUnwanted() {
            CompletableFuture<?> dependent = onlyDependent;
            return dependent != null && !severalDependents && dependent.isDone();
        }

        @SuppressWarnings("ReferenceEquality")
        private boolean holds(Lease<C> own) {
            return !isCompletedExceptionally() && getNow(null) == own;
        }

        private void leaveQueue() {
            if (!isAnswered()) {
                pool.state.withdraw(FutureWaiter.this, AcquireFailure.CANCELLED);
            }
        }
    }
}
