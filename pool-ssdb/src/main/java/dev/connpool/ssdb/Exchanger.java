package dev.connpool.ssdb;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Runs a call on a pooled connection, and decides what may be retried.
 *
 * <p>A read is sent again once if its connection is lost. A write is never sent twice; instead its connection is tested
 * first, which finds the ones that a restart has closed. All attempts share one {@link Deadline}.
 */
record Exchanger(ConnectionPool<SsdbConnection> pool, Duration networkTimeout, LongSupplier nanoTime) {
    /** What a call does with its connection. */
    @FunctionalInterface
    interface Attempt<R> {
        R on(RequestChannel channel) throws IOException;
    }

    <R> R run(String operation, boolean readOnly, Attempt<R> attempt) {
        boolean interruptedEarlier = Thread.currentThread().isInterrupted();
        Deadline deadline = new Deadline(pool.settings().maxWait(), networkTimeout, nanoTime);
        Lease<SsdbConnection> first = deadline.borrow(pool);
        // Only a new interrupt ends the call. Otherwise clean-up code could never learn whether its write was applied.
        boolean restoreInterrupt = interruptedEarlier && Thread.interrupted();
        try {
            return retrying(first, deadline, operation, readOnly, attempt);
        } finally {
            if (restoreInterrupt) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private <R> R retrying(
            Lease<SsdbConnection> first, Deadline deadline, String operation, boolean readOnly, Attempt<R> attempt) {
        boolean resendable = readOnly;
        int stale = 0;
        for (Lease<SsdbConnection> lease = first; ; lease = deadline.borrow(pool)) {
            boolean reusable = false;
            try {
                SsdbConnection connection = lease.get();
                if (resendable || !connection.isStale()) {
                    long timeout = deadline.networkNanosLeft();
                    R result = attempt.on(requests -> connection.exchange(requests, timeout));
                    reusable = true;
                    return result;
                }
                if (stale++ > pool.settings().maxActive()) {
                    throw new SsdbException(describe(operation) + "the server closes every connection");
                }
            } catch (IOException e) {
                deadline.attemptFailed();
                if (!resendable || !isLost(e) || deadline.networkNanosLeft() <= 0) {
                    String outcome = readOnly ? "" : "; it may or may not have been applied";
                    throw new SsdbException(describe(operation) + e + outcome, e, !readOnly);
                }
                resendable = false;
            } finally {
                if (reusable) {
                    lease.close();
                } else {
                    lease.discard();
                }
            }
        }
    }

    /** Whether the other end went away, as opposed to being slow, garbled or cut off by us. */
    private static boolean isLost(IOException failure) {
        return !(failure instanceof InterruptedIOException
                || failure instanceof ProtocolException
                || failure instanceof ClosedChannelException);
    }

    private String describe(String operation) {
        return "SSDB " + operation + " on " + pool.server() + " failed: ";
    }
}
