package dev.connpool.core.internal;

import dev.connpool.core.Lease;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A future that waits for a connection. The pool watches its deadline, and a worker completes it. */
final class FutureWaiter<C> extends Waiter<C> implements Runnable {
    final LeaseFuture<Lease<C>> future = new LeaseFuture<>() {
        @Override
        void stopWaiting() {
            if (!isAnswered()) {
                pool.state.withdraw(FutureWaiter.this, AcquireFailure.CANCELLED);
            }
        }
    };

    private final DefaultPool<C> pool;
    private boolean delivering;
    private @Nullable Lease<C> lease;

    FutureWaiter(DefaultPool<C> pool, long now, Duration maxWait, Duration openTimeout) {
        super(now, maxWait, openTimeout, null);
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
            lease = future.reclaimable(pool.leaseOf(this), pool);
        }
        future.deliver(lease);
    }
}
