package dev.connpool.ssdb.internal.pipeline;

import dev.connpool.ssdb.internal.protocol.CommandSpec;
import dev.connpool.ssdb.internal.protocol.CommandSpec.Output;
import dev.connpool.ssdb.internal.protocol.Request;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A caller's requests on their way through a shared connection. The caller and the pipelining thread can both end it, and
 * the first to do so decides. One that ends before it is sent is never sent.
 */
public final class PendingCommand {
    /** Replies come in order, so only calls of one kind share a connection. */
    enum Kind {
        /** Its reply may be large. But it can be sent again, if it finds itself behind one that is. */
        READ,
        /** Its reply is short. It is never sent twice, so it must not get behind a large one. */
        WRITE,
        /** It may take long on the server, or is a write whose reply may be large. */
        OTHER;

        static Kind of(CommandSpec spec) {
            if (spec.readOnly()) {
                return spec.output() == Output.SUMMARY ? OTHER : READ;
            }
            return spec.output() == Output.FIXED ? WRITE : OTHER;
        }
    }

    final List<Request> requests;
    final Kind kind;

    /** A copy, since a caller that has given up may reuse its arrays. */
    final ByteBuffer bytes;

    /** Whether it is safe to send again. */
    final boolean repeatable;

    /** Filled by the pipelining thread, and read by the caller only after a success. */
    final List<List<byte[]>> replies;

    private final Thread caller = Thread.currentThread();

    // Written under the monitor, so that sending and ending exclude each other.
    private volatile @Nullable String server;
    private volatile long sentAt;
    private volatile @Nullable Exception failure;
    private volatile boolean ended;

    /** When it was sent, or when a part of its own reply last arrived. */
    private volatile long progressAt;

    /** A command of the calling thread. */
    public PendingCommand(List<Request> requests, boolean repeatable) {
        this.requests = requests;
        this.kind = Kind.of(requests.get(0).spec());
        this.bytes = Request.encode(requests);
        this.repeatable = repeatable;
        this.replies = new ArrayList<>(requests.size());
    }

    /** The server that it was sent to, or null if it was not sent. */
    public @Nullable String server() {
        return server;
    }

    /** Claims it for sending. False if it has ended. */
    synchronized boolean markSent(String to, long now) {
        if (ended) {
            return false;
        }
        sentAt = now;
        progressAt = now;
        server = to;
        return true;
    }

    void progressed(long now) {
        progressAt = now;
    }

    /** Ends it, with a failure or else with its replies, unless it has ended already. */
    @SuppressWarnings("ReferenceEquality") // Threads are compared by identity.
    void end(@Nullable Exception cause) {
        synchronized (this) {
            if (ended) {
                return;
            }
            failure = cause;
            ended = true;
        }
        if (caller != Thread.currentThread()) {
            LockSupport.unpark(caller);
        }
    }

    /** For its caller: ends it only if it is still waiting for a connection. */
    synchronized void endIfUnsent(Exception cause) {
        if (server == null) {
            end(cause);
        }
    }

    boolean hasEnded() {
        return ended;
    }

    @Nullable
    Exception failure() {
        return failure;
    }

    long sentAt() {
        return sentAt;
    }

    long progressAt() {
        return progressAt;
    }
}
