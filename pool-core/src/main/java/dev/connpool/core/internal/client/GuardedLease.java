package dev.connpool.core.internal.client;

import dev.connpool.core.Lease;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A lease that is used through guard objects, and that any thread may end. It counts the calls in progress, because a
 * connection that is closed in the middle of one must not be lent again.
 */
class GuardedLease {
    private static final int ENDED = Integer.MIN_VALUE;
    private static final AtomicIntegerFieldUpdater<GuardedLease> STATE =
            AtomicIntegerFieldUpdater.newUpdater(GuardedLease.class, "state");

    /** What {@link #markEnded} found. */
    enum End {
        /** No call was in progress, and none had broken the connection. */
        INTACT,
        BROKEN,
        ALREADY_ENDED
    }

    final Lease<?> lease;

    /** The number of calls in progress, with the sign bit set once ended. */
    private volatile int state;

    /** Written before {@link #state}, and read after it. */
    private boolean broken;

    private @Nullable Throwable brokenBy;

    GuardedLease(Lease<?> lease) {
        this.lease = lease;
    }

    final boolean hasEnded() {
        return state < 0;
    }

    /** False if the connection may already be another borrower's. Either way, {@link #endCall} must follow. */
    final boolean beginCall() {
        return STATE.getAndIncrement(this) >= 0;
    }

    final void endCall() {
        STATE.decrementAndGet(this);
    }

    /** Has the factory judge the failure of a call that is still in progress. */
    final void failed(Throwable failure) {
        if (lease.isBrokenBy(failure)) {
            brokenBy = failure;
            markBroken();
        } else {
            lease.reportFailure();
        }
    }

    /** Ends the lease of a connection that cannot be lent again. Only a failure can be the server's fault. */
    final void discard() {
        if (brokenBy != null) {
            lease.discard(brokenBy);
        } else {
            lease.replace();
        }
    }

    /** For a call that is still in progress. */
    final void markBroken() {
        broken = true;
    }

    /** Refuses calls from now on. The first caller must then close or discard the lease. */
    final End markEnded() {
        int before = STATE.getAndUpdate(this, calls -> calls | ENDED);
        return before < 0 ? End.ALREADY_ENDED : before == 0 && !broken ? End.INTACT : End.BROKEN;
    }
}
