package dev.connpool.ssdb.internal.protocol;

import dev.connpool.client.ClientConnection;
import dev.connpool.client.TimedSocket;
import dev.connpool.client.Watchdog;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One connection, for one borrower at a time. A caller uses {@link #exchange}. The pipelining thread uses the steps that
 * do not block: {@link #enqueue}, {@link #flush}, {@link #fill} and {@link #nextReply}.
 */
public final class SsdbConnection implements ClientConnection {
    /** How often a thread in a selector must look whether the pool has closed its socket, since that does not wake it. */
    public static final long CLOSE_CHECK_MILLIS = 250;

    private static final int BUFFER_SIZE = 64 << 10;

    /** Socket buffers take this much even from a server that does not read. */
    private static final int NEVER_BLOCKS = 16 << 10;

    private final TimedSocket socket;
    private final Watchdog watchdog;
    private final String server;
    private final ReplyDecoder decoder;

    // Each holds the bytes that are yet to be sent, or decoded.
    private final ByteBuffer out = ByteBuffer.allocateDirect(BUFFER_SIZE).limit(0);
    private final ByteBuffer in = ByteBuffer.allocateDirect(BUFFER_SIZE).limit(0);

    private int awaitedReplies;
    private long latency;

    SsdbConnection(TimedSocket socket, Watchdog watchdog, long maxReply) {
        this.socket = socket;
        this.watchdog = watchdog;
        this.server = socket.address().toString();
        this.decoder = new ReplyDecoder(maxReply);
    }

    @Override
    public TimedSocket socket() {
        return socket;
    }

    @Override
    public boolean isInStep() {
        return awaitedReplies == 0 && !in.hasRemaining() && !out.hasRemaining();
    }

    /** The server's address. */
    public String server() {
        return server;
    }

    /** How long the last {@link #exchange} waited for its first byte, or what was last {@linkplain #setLatency set}. */
    public long latency() {
        return latency;
    }

    /** Notes how many nanoseconds a reply took. */
    public void setLatency(long nanos) {
        latency = nanos;
    }

    /**
     * Sends the requests and returns the blocks of each reply.
     *
     * @param nanosUsed how much of {@code network-timeout} earlier attempts have used
     */
    public List<List<byte[]>> exchange(List<Request> requests, long nanosUsed) throws IOException {
        RequestEncoder encoder = new RequestEncoder(requests);
        List<List<byte[]>> replies = new ArrayList<>(requests.size());
        awaitedReplies = requests.size();
        if (requests.size() > 1 && Request.sizeOfAll(requests) > NEVER_BLOCKS) {
            writeWhileReading(encoder, replies, nanosUsed);
        } else {
            while (refill(encoder)) {
                socket.write(out);
            }
        }
        for (boolean first = true; awaitedReplies > 0; first = false) {
            long start = socket.now();
            socket.read(in.clear(), start - nanosUsed);
            in.flip();
            if (first) {
                latency = socket.now() - start;
                socket.answered();
            }
            decodeInto(replies);
        }
        return replies;
    }

    /** Whether {@link #enqueue} can take this many bytes. */
    public boolean hasRoomFor(int bytes) {
        return out.remaining() + bytes <= out.capacity();
    }

    /** Adds encoded requests to the output. */
    public void enqueue(ByteBuffer bytes, int requests) {
        out.compact().put(bytes).flip();
        awaitedReplies += requests;
    }

    /** Writes what the socket takes, and tells whether that was everything. */
    public boolean flush() throws IOException {
        if (out.hasRemaining()) {
            socket.writeSome(out);
        }
        return !out.hasRemaining();
    }

    /** Reads what has arrived, and tells whether there was anything. Call {@link #nextReply} until null before. */
    public boolean fill() throws IOException {
        int count = socket.readSome(in.clear());
        in.flip();
        return count > 0;
    }

    /** The blocks of the next reply, or null if it has not arrived whole. */
    public @Nullable List<byte[]> nextReply() throws ProtocolException {
        if (awaitedReplies == 0 && in.hasRemaining()) {
            throw new ProtocolException("the server sent more replies than it was sent requests");
        }
        List<byte[]> reply = decoder.next(in);
        if (reply != null) {
            awaitedReplies--;
        }
        return reply;
    }

    /** How long the reply that is arriving is known to be. */
    public long replySizeSoFar() {
        return decoder.sizeSoFar();
    }

    /** The server stops reading while it has a reply that it cannot send, so a long batch must be read as it is written. */
    private void writeWhileReading(RequestEncoder encoder, List<List<byte[]>> replies, long nanosUsed)
            throws IOException {
        try (Selector selector = Selector.open()) {
            SelectionKey key = socket.register(selector, SelectionKey.OP_READ | SelectionKey.OP_WRITE);
            long since = socket.now() - nanosUsed;
            while (refill(encoder)) {
                int unsent = out.remaining();
                boolean flushed = flush();
                boolean read = !flushed && fill();
                decodeInto(replies);
                if (read || out.remaining() < unsent) {
                    since = socket.now() - nanosUsed;
                } else {
                    await(selector, since);
                }
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException("the thread was interrupted");
                }
            }
            socket.unregister(key);
        } catch (CancelledKeyException e) {
            throw (IOException) new ClosedChannelException().initCause(e);
        }
    }

    private void await(Selector selector, long since) throws IOException {
        long millisLeft = (watchdog.limit(false) - (socket.now() - since)) / 1_000_000;
        if (millisLeft <= 0) {
            throw watchdog.timeout(false);
        }
        selector.select(ready -> {}, Math.min(CLOSE_CHECK_MILLIS, millisLeft));
    }

    /** Encodes more once the output is empty, and tells whether anything is left to send. */
    private boolean refill(RequestEncoder encoder) {
        if (!out.hasRemaining() && !encoder.isDone()) {
            encoder.fill(out.clear());
            out.flip();
        }
        return out.hasRemaining();
    }

    private void decodeInto(List<List<byte[]>> replies) throws ProtocolException {
        for (List<byte[]> reply = nextReply(); reply != null; reply = nextReply()) {
            replies.add(reply);
        }
    }
}
