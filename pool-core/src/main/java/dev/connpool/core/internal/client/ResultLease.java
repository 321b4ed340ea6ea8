package dev.connpool.core.internal.client;

import dev.connpool.core.Lease;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;

/** The lease of a result that goes on using its connection, such as a stream. Any thread may end it. */
final class ResultLease {
    private static final int ENDED = Integer.MIN_VALUE;

    /** One call on the result. */
    @FunctionalInterface
    interface Use<R, E extends Throwable> {
        R run() throws E;
    }

    private final Lease<?> lease;
    private final Object result;

    /** The number of calls in progress, with the sign bit set once ended. */
    private final AtomicInteger state = new AtomicInteger();

    private volatile boolean broken;
    private volatile boolean exhausted;

    ResultLease(Lease<?> lease, Object result) {
        this.lease = lease;
        this.result = result;
    }

    boolean hasEnded() {
        return state.get() < 0;
    }

    /** Whether the result was read to its end, after which a further read must say so again. */
    boolean isExhausted() {
        return exhausted;
    }

    /** Runs a call, unless the connection may already be another borrower's. */
    <R, E extends Throwable> R use(Use<R, E> call) throws E {
        try {
            if (state.getAndIncrement() < 0) {
                throw new IllegalStateException("This result has ended, and its connection went back to the pool");
            }
            lease.get(); // Throws if the pool has taken the connection away.
            try {
                return call.run();
            } catch (Throwable failure) {
                if (lease.isBrokenBy(failure)) {
                    broken = true;
                }
                throw failure;
            }
        } finally {
            state.decrementAndGet();
        }
    }

    void endExhausted(boolean complete) throws Exception {
        exhausted = true;
        end(complete);
    }

    /**
     * Closes the result and ends the lease, once.
     *
     * @param complete false if the result was left early, so that its rest may still be on the connection
     */
    void end(boolean complete) throws Exception {
        int calls = state.getAndUpdate(before -> before | ENDED);
        if (calls < 0) {
            return;
        }
        boolean reusable = false;
        try {
            boolean intact = calls == 0
                    && !broken
                    && (complete || !lease.isBrokenBy(new CancellationException("A result was left before its end")));
            try {
                if (result instanceof AutoCloseable closeable) {
                    closeable.close();
                }
                reusable = intact;
            } catch (Exception failure) {
                reusable = intact && !lease.isBrokenBy(failure);
                throw failure;
            }
        } finally {
            if (reusable) {
                lease.close();
            } else {
                lease.discard();
            }
        }
    }
}
