package dev.connpool.core.internal;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** A thread that waits for a connection. It watches its own deadline. */
final class ThreadWaiter<C> extends Waiter<C> {
    private final Thread thread = Thread.currentThread();

    ThreadWaiter(long now, Duration maxWait, Duration openTimeout) {
        super(now, maxWait, openTimeout);
    }

    @Override
    void wake() {
        wake(thread);
    }

    static void wake(Thread thread) {
        if (thread != Thread.currentThread()) {
            LockSupport.unpark(thread);
        }
    }
}
