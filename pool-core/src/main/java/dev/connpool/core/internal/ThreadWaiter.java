package dev.connpool.core.internal;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread that waits for a connection. It watches its own deadline. */
final class ThreadWaiter<C> extends Waiter<C> {
    /** Why it is about to fail, which it finds out before it leaves the queue. */
    HolderWatch.@Nullable Finding finding;

    /** It was woken, at {@link #calledAt}, to {@linkplain Barging#collect collect} a slot. It must, even if it has its answer. */
    volatile boolean mustCollect;

    long calledAt;

    ThreadWaiter(long now, Duration maxWait, Duration openTimeout) {
        super(now, maxWait, openTimeout, Thread.currentThread());
    }

    @Override
    void wake() {
        wake(thread);
    }

    static void wake(@Nullable Thread thread) {
        if (thread != Thread.currentThread()) {
            LockSupport.unpark(thread);
        }
    }
}
