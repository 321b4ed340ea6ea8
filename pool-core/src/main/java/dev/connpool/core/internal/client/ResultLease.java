package dev.connpool.core.internal.client;

import dev.connpool.core.Lease;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** The lease of a result that goes on using its connection, such as a stream. */
final class ResultLease extends GuardedLease {

    /** One call on the result. */
    @FunctionalInterface
    interface Call<R extends @Nullable Object, E extends Exception> {
        R run() throws E;
    }

    private final Object result;
    private volatile boolean exhausted;

    ResultLease(Lease<?> lease, Object result) {
        super(lease);
        this.result = result;
    }

    /** Whether the result was read to its end, after which a further read must say so again. */
    boolean isExhausted() {
        return exhausted;
    }

    /** Runs a call, unless the connection may already be another borrower's. */
    <R extends @Nullable Object, E extends Exception> R use(Call<R, E> call) throws E {
        try {
            if (!beginCall()) {
                throw new IllegalStateException("This result has ended, and its connection went back to the pool");
            }
            lease.get(); // Throws if the pool has taken the connection away.
            try {
                return call.run();
            } catch (Throwable failure) {
                failed(failure);
                throw failure;
            }
        } finally {
            endCall();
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
        End end = markEnded();
        if (end == End.ALREADY_ENDED) {
            return;
        }
        boolean reusable = false;
        try {
            boolean intact = end == End.INTACT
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
                discard();
            }
        }
    }
}
