package dev.connpool.core.internal;

import dev.connpool.core.internal.holders.Stack;
import dev.connpool.core.internal.util.Durations;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A borrower in the queue: a parked thread or a future. It is answered once, under the pool's lock, and reads the answer
 * without it.
 */
abstract class Waiter<C> {
    final long arrivedAt;
    final Duration timeout;
    final long deadline;

    /** Waits for an open or a validation, but not for another borrower. */
    final boolean noWait;

    /** The thread that is blocked, if one is. */
    final @Nullable Thread thread;

    /** How long an outage must have lasted for this borrower to be refused. */
    long outageLimit;

    /** The borrower waits at other servers too. */
    boolean hasOtherServers;

    /** It is counted against {@code max-waiters} over several servers, and not by this pool. */
    boolean limitedElsewhere;

    /** An {@link Error} has struck the borrower, who will never take an answer. */
    volatile boolean abandoned;

    /** It may be served by a connection that has yet to be opened. Set when it joins the queue. */
    boolean mayNeedOpen;

    /** The stack of a future's borrow, since another thread will take the slot for it. */
    @Nullable
    Stack site;

    // Written by the WaitQueue.
    volatile @Nullable Slot<C> slot;
    volatile @Nullable AcquireFailure failure;

    long answeredAt;
    boolean expiresInOrder;

    /** False if it was served on arrival. */
    boolean waited;

    /** Its number in arrival order, from 1. */
    long ticket;

    @Nullable
    Waiter<C> previous;

    @Nullable
    Waiter<C> next;

    Waiter(long now, Duration maxWait, Duration openTimeout, @Nullable Thread thread) {
        this.thread = thread;
        this.arrivedAt = now;
        this.noWait = maxWait.isZero();
        this.timeout = noWait ? openTimeout : maxWait;
        this.deadline = now + Durations.nanos(timeout);
        this.outageLimit = Durations.nanos(maxWait);
    }

    /** Called just before it is served. False if the borrower has a connection from elsewhere, or has given up. */
    boolean claim() {
        return true;
    }

    /** How many pools could serve its borrower. */
    int poolsThatCouldServe() {
        return 1;
    }

    boolean isAnswered() {
        return slot != null || failure != null;
    }

    /** Has the borrower look at its answer. It runs without the lock, never blocks, and may be repeated. */
    abstract void wake();
}
