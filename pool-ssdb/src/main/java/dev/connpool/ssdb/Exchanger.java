package dev.connpool.ssdb;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs requests on a pooled connection, and decides what may be tried again.
 *
 * <p>A read is sent again once if its connection is lost. A write is never sent twice; instead its connection is tested
 * first, which finds the ones that a restart has closed.
 */
record Exchanger(ConnectionPool<SsdbConnection> pool) {
    /** What a call says and hears on one connection. */
    @FunctionalInterface
    interface Conversation {
        List<List<byte[]>> on(SsdbConnection connection) throws IOException;
    }

    /** Starts on {@code first}, ends every lease it uses, and returns the blocks of each reply. */
    List<List<byte[]>> exchange(
            Lease<SsdbConnection> first, String operation, boolean readOnly, Conversation conversation) {
        boolean resendable = readOnly;
        int stale = 0;
        for (Lease<SsdbConnection> lease = first; ; lease = pool.acquire()) {
            boolean inStep = false;
            try {
                SsdbConnection connection = lease.get();
                if (resendable || !connection.isStale()) {
                    List<List<byte[]>> replies = conversation.on(connection);
                    inStep = true;
                    return replies;
                }
                if (stale++ > pool.settings().maxActive()) {
                    throw new SsdbException(describe(operation) + "the server closes every connection");
                }
            } catch (IOException e) {
                if (!resendable || !isLost(e)) {
                    throw failure(operation, readOnly, e);
                }
                resendable = false;
            } finally {
                if (inStep) {
                    lease.close();
                } else {
                    lease.discard();
                }
            }
        }
    }

    /** Runs one request, as {@link #exchange} does. */
    SsdbReply exchange(Lease<SsdbConnection> first, Request request) {
        return exchange(first, request, connection -> connection.exchange(List.of(request)));
    }

    /** Runs a conversation whose first reply answers {@code request}. */
    SsdbReply exchange(Lease<SsdbConnection> first, Request request, Conversation conversation) {
        Verb verb = request.verb();
        return reply(
                request,
                exchange(first, verb.name(), verb.readOnly(), conversation).get(0));
    }

    SsdbReply reply(Request request, List<byte[]> blocks) {
        return new SsdbReply(request.command(), pool.server(), blocks);
    }

    /** The exception for a request that was sent and got no reply. */
    SsdbException failure(String operation, boolean readOnly, @Nullable Throwable cause) {
        String outcome = readOnly ? "" : "; it may or may not have been applied";
        return new SsdbException(describe(operation) + cause + outcome, cause, !readOnly);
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
