package dev.connpool.ssdb.internal.pipeline;

import dev.connpool.client.Borrowed;
import dev.connpool.client.ConnectionLostException;
import dev.connpool.ssdb.internal.protocol.SsdbConnection;
import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A borrowed connection with the commands that await its replies, in order. Only the pipelining thread uses it. */
final class SharedConnection {
    /** A reply that takes this many times as long as the one before it is late. */
    private static final int LATE_FACTOR = 4;

    /** A delay below this may come from the caller's own machine. */
    private static final long NOISE = TimeUnit.MILLISECONDS.toNanos(1);

    /** The pool can evict, age and lend only a connection that comes back, so a busy one is drained after this time. */
    private static final long SHORTEST_LEASE = TimeUnit.MILLISECONDS.toNanos(250);

    /** Draining idles it for about one round trip, so on a slow link it is kept for at least this many. */
    private static final int LEASE_ROUND_TRIPS = 16;

    private final Borrowed<SsdbConnection> borrowed;
    private final SsdbConnection connection;
    private final SelectionKey key;
    private final long borrowedAt;
    private final Deque<PendingCommand> inFlight = new ArrayDeque<>();
    private boolean draining;
    private boolean readingLargeReply;
    private boolean filling;

    /** Takes the connection over, unless the server has closed it. */
    SharedConnection(Borrowed<SsdbConnection> borrowed, Selector selector, long now) throws IOException {
        this.borrowed = borrowed;
        this.connection = borrowed.connection();
        this.borrowedAt = now;
        this.key = connection.socket().register(selector, SelectionKey.OP_READ);
        key.attach(this);
        connection.socket().checkNotStale();
    }

    String server() {
        return connection.server();
    }

    int depth() {
        return inFlight.size();
    }

    /** Takes no more commands, so that it can go back to the pool. */
    void drain() {
        draining = true;
    }

    /** Call it before reading replies, since one slow reply would otherwise prolong the lease. */
    void drainIfOld(long now) {
        draining |= now - borrowedAt > Math.max(SHORTEST_LEASE, LEASE_ROUND_TRIPS * connection.latency());
    }

    boolean isDraining() {
        return draining;
    }

    /** Whether commands were added since the last {@link #flush}. */
    boolean isFilling() {
        return filling;
    }

    /** Whether it is idle, or carries calls of this kind. */
    boolean suits(PendingCommand.Kind kind) {
        return inFlight.isEmpty() || inFlight.element().kind == kind;
    }

    /** Whether it may take another command now. */
    boolean hasRoom(int maxDepth, long networkTimeout, long now) {
        // A write that times out in the queue has an unknown outcome. So on a slow server it is better left unsent.
        boolean inTime = inFlight.isEmpty() || 2 * connection.latency() * (depth() + 1) <= networkTimeout;
        return depth() < maxDepth
                && inTime
                && !draining
                && !readingLargeReply
                && !isLate(now)
                && connection.hasRoomFor(LargeValues.MAX_SHARED_REQUEST);
    }

    /** Adds a command to the next {@link #flush}, unless its caller has left. */
    void add(PendingCommand command, long now) {
        if (command.markSent(server(), now)) {
            inFlight.add(command);
            connection.enqueue(command.bytes, command.requests.size());
            filling = true;
        }
    }

    /** Writes as much as the socket takes. The selector reports when it takes more. */
    void flush() {
        filling = false;
        try {
            key.interestOps(connection.flush() ? SelectionKey.OP_READ : SelectionKey.OP_READ | SelectionKey.OP_WRITE);
        } catch (IOException e) {
            fail(e);
        } catch (CancelledKeyException e) {
            fail(new ClosedChannelException());
        }
    }

    /** Writes and reads as far as the selector has found possible. */
    void onReady(long now, boolean othersCanServe) {
        try {
            if (key.isWritable()) {
                flush();
            }
            if (key.isReadable() && connection.fill()) {
                deliver(now, othersCanServe);
            }
        } catch (IOException e) {
            fail(e);
        } catch (CancelledKeyException e) {
            fail(new ClosedChannelException());
        } catch (OutOfMemoryError e) {
            fail(new IOException("the reply does not fit in memory", e));
        }
    }

    /** Whether nobody needs it any more: it is idle or broken, or is stuck and all its callers have left. */
    boolean isFinished(long now) {
        if (!inFlight.isEmpty() && !connection.socket().isUsable()) {
            fail(new ClosedChannelException());
        }
        return inFlight.isEmpty()
                || (inFlight.element().hasEnded()
                        && isLate(now)
                        && inFlight.stream().allMatch(PendingCommand::hasEnded));
    }

    /** Fails its commands. The first one may have caused the failure; the others have only lost their connection. */
    void fail(IOException cause) {
        connection.socket().markBroken();
        draining = true;
        for (boolean first = true; !inFlight.isEmpty(); first = false) {
            boolean asItIs = first || cause instanceof ClosedChannelException;
            inFlight.remove()
                    .end(asItIs ? cause : new ConnectionLostException("the connection failed: " + cause, cause));
        }
    }

    /** Returns the connection to the pool, or discards it if a reply is outstanding. */
    void release() {
        draining = true;
        connection.socket().unregister(key);
        borrowed.close();
    }

    private boolean isLate(long now) {
        PendingCommand oldest = inFlight.peek();
        return oldest != null && now - oldest.sentAt() > LATE_FACTOR * Math.max(NOISE, connection.latency());
    }

    private void deliver(long now, boolean othersCanServe) throws IOException {
        for (List<byte[]> reply = connection.nextReply(); reply != null; reply = connection.nextReply()) {
            readingLargeReply = false;
            PendingCommand command = inFlight.element();
            command.replies.add(reply);
            if (command.replies.size() == command.requests.size()) {
                connection.setLatency(now - command.sentAt());
                inFlight.remove().end(null);
            }
        }
        PendingCommand next = inFlight.peek();
        if (next == null || (connection.replySizeSoFar() == 0 && next.replies.isEmpty())) {
            return;
        }
        next.progressed(now);
        if (connection.replySizeSoFar() >= LargeValues.LARGE && !readingLargeReply) {
            readingLargeReply = true;
            inFlight.stream()
                    .skip(1)
                    .filter(command -> command.repeatable && othersCanServe)
                    .forEach(command -> command.end(new DisplacedException()));
        }
    }
}
