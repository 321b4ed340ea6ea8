package dev.connpool.ssdb;

import dev.connpool.core.CallObserver;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.function.Function;

/**
 * Runs requests on pooled connections, and decides what may be tried again.
 *
 * <p>A read is sent again once if its connection is lost. A write is never sent twice; instead its
 * connection is tested first, which finds the ones that a restart has closed.
 */
final class Dispatcher {
    private final ConnectionPool<SsdbConnection> pool;
    private final CallObserver observer;

    Dispatcher(ConnectionPool<SsdbConnection> pool, CallObserver observer) {
        this.pool = pool;
        this.observer = observer;
    }

    /** Runs one command, and throws if the server refuses it. */
    SsdbReply send(Request request) {
        return send(
                request.verb().name(),
                List.of(request),
                replies -> reply(request, replies.get(0)).orThrow());
    }

    /** Runs requests on one connection, as one observed call that includes reading the result. */
    <R> R send(String operation, List<Request> requests, Function<List<List<byte[]>>, R> result) {
        try (CallObserver.Call call = observer.start(pool.name(), operation)) {
            call.server(pool.server());
            try {
                return result.apply(exchange(operation, requests));
            } catch (RuntimeException | Error e) {
                call.failed(e);
                throw e;
            }
        }
    }

    SsdbReply reply(Request request, List<byte[]> blocks) {
        return new SsdbReply(request.command(), pool.server(), blocks);
    }

    private List<List<byte[]>> exchange(String operation, List<Request> requests) {
        boolean readOnly = isReadOnly(requests);
        boolean resendable = readOnly;
        int stale = 0;
        while (true) {
            Lease<SsdbConnection> lease = pool.acquire();
            boolean inStep = false;
            try {
                SsdbConnection connection = lease.get();
                if (resendable || !connection.isStale()) {
                    List<List<byte[]>> replies = connection.exchange(requests);
                    inStep = true;
                    return replies;
                }
                if (stale++ > pool.settings().maxActive()) {
                    throw new SsdbException(describe(operation) + "the server closes every connection");
                }
            } catch (IOException e) {
                if (!resendable || !isLost(e)) {
                    String outcome = readOnly ? "" : "; it may or may not have been applied";
                    throw new SsdbException(describe(operation) + e + outcome, e, !readOnly);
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

    private static boolean isReadOnly(List<Request> requests) {
        for (Request request : requests) {
            if (!request.verb().readOnly()) {
                return false;
            }
        }
        return true;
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
