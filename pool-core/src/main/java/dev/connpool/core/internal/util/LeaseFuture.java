package dev.connpool.core.internal.util;

import dev.connpool.core.Lease;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The future of a borrow that has to wait. However its caller abandons it, the lease is not lost. */
public abstract class LeaseFuture<C> extends CompletableFuture<Lease<C>> {
    private volatile @Nullable CompletableFuture<?> onlyDependent;
    private volatile boolean severalDependents;

    protected LeaseFuture() {}

    /** Gives up the wait, if it is still going on. Called whenever this future is completed, by anyone. */
    protected abstract void stopWaiting();

    /**
     * For a thread that waits on this future. If a worker's open needs a lock that this thread holds, it opens a connection
     * on this thread instead, and says so.
     */
    public boolean takeOverBlockedOpen() {
        return false;
    }

    /** Completes this future, or ends the lease if nobody wants it any more. It is safe to repeat. */
    public final void deliver(Lease<C> lease) {
        if (isUnwanted()) {
            cancel(false);
        }
        if (!complete(lease) && !holds(lease)) {
            lease.close();
        }
    }

    @Override
    public final boolean complete(@Nullable Lease<C> value) {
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
}
