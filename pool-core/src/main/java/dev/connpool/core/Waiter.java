package dev.connpool.core;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A borrower in the queue. It is answered once, under the pool's lock, and reads the answer without it. */
final class Waiter<C> {
    private final Thread thread = Thread.currentThread();

    final long arrivedAt;

    /** Waits for an open or a check, but not for another borrower. */
    final boolean impatient;

    /** Its number in arrival order. */
    long ticket;

    volatile @Nullable Slot<C> slot;
    volatile @Nullable Refusal refusal;

    Waiter(long arrivedAt, boolean impatient) {
        this.arrivedAt = arrivedAt;
        this.impatient = impatient;
    }

    boolean isAnswered() {
        return slot != null || refusal != null;
    }

    void wake() {
        if (thread != Thread.currentThread()) {
            LockSupport.unpark(thread);
        }
    }
}
