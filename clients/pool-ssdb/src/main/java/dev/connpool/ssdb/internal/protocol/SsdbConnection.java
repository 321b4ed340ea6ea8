package dev.connpool.ssdb.internal.protocol;

import dev.connpool.client.TimedSocket;
import dev.connpool.core.ConnectionActivity;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One connection, for one thread at a time. It reads while it writes, since the server stops reading while it has a reply
 * that it cannot send.
 */
public final class SsdbConnection implements AutoCloseable {
    private static final int BUFFER_SIZE = 64 << 10;

    private final TimedSocket socket;
    private final String server;
    private final ReplyDecoder decoder;

    // Each holds the bytes that are yet to be sent, or decoded.
    private final ByteBuffer out = ByteBuffer.allocateDirect(BUFFER_SIZE).limit(0);
    private final ByteBuffer in = ByteBuffer.allocateDirect(BUFFER_SIZE).limit(0);

    // The exchange that is under way. Between two there are no requests.
    private volatile List<Request> requests = List.of();
    private RequestEncoder encoder = RequestEncoder.DONE;
    private int answered;
    private long sentAt;
    private long nanosUsed;

    SsdbConnection(TimedSocket socket, long maxReply) throws IOException {
        this.socket = socket;
        this.server = socket.address().toString();
        this.decoder = new ReplyDecoder(maxReply);
        socket.stopBlocking();
    }

    /** Its socket. */
    public TimedSocket socket() {
        return socket;
    }

    /** The server's address. */
    public String server() {
        return server;
    }

    /** Whether the server has hung up, or sent anything, since its last reply. This takes no round trip. */
    public boolean isStale() {
        try {
            socket.checkNotStale();
            return false;
        } catch (IOException e) {
            return true;
        }
    }

    /** Sends one request, and returns the blocks of its reply. */
    public List<byte[]> ask(Request request, boolean shortTimeout) throws IOException {
        send(List.of(request), shortTimeout, 0);
        List<byte[]> reply = poll();
        while (reply == null) {
            reply = poll();
        }
        return reply;
    }

    /**
     * Begins an exchange, which {@link #poll} carries on.
     *
     * @param nanosUsed how much of the timeout earlier attempts have used
     */
    public void send(List<Request> requests, boolean shortTimeout, long nanosUsed) {
        this.requests = requests;
        this.encoder = new RequestEncoder(requests);
        this.answered = 0;
        this.sentAt = socket.now();
        this.nanosUsed = nanosUsed;
        socket.useShortTimeout(shortTimeout);
    }

    /** The blocks of the next reply, or null if only a further part of it has arrived. */
    public @Nullable List<byte[]> poll() throws IOException {
        if (!in.hasRemaining()) {
            writeUntilAnswered();
        }
        List<byte[]> reply = decoder.next(in);
        if (reply != null && ++answered == requests.size()) {
            if (in.hasRemaining() || isWriting()) {
                throw new ProtocolException("the server sent more replies than it was sent requests");
            }
            requests = List.of();
            encoder = RequestEncoder.DONE;
        }
        return reply;
    }

    /** How long the reply that is arriving is known to be. */
    public long replySizeSoFar() {
        return decoder.sizeSoFar();
    }

    /** Sends no more of an interrupted exchange, and waits until the server has answered what it has, or has hung up. */
    public void awaitEnd() throws IOException {
        if (isWriting()) {
            encoder = RequestEncoder.DONE;
            out.limit(0);
            socket.shutdownOutput();
        }
        while (!requests.isEmpty()) {
            poll();
        }
    }

    /** For any thread, which may see the fields of two exchanges. */
    ConnectionActivity activity() {
        List<Request> sent = requests;
        int next = answered;
        return next < sent.size()
                ? ConnectionActivity.running(sent.get(next).spec().name()).since(sentAt)
                : ConnectionActivity.idle();
    }

    @Override
    public void close() {
        socket.close();
    }

    private void writeUntilAnswered() throws IOException {
        long since = socket.now() - nanosUsed;
        while (!in.hasRemaining()) {
            while (refill() && socket.writeSome(out) > 0) {
                since = socket.now() - nanosUsed;
            }
            socket.await(out.hasRemaining(), since);
            try {
                socket.readSome(in.clear());
            } finally {
                in.flip();
            }
        }
        socket.answered();
    }

    /** Encodes more once the output is empty, and tells whether anything is left to send. */
    private boolean refill() {
        if (!out.hasRemaining() && !encoder.isDone()) {
            encoder.fill(out.clear());
            out.flip();
        }
        return out.hasRemaining();
    }

    private boolean isWriting() {
        return out.hasRemaining() || !encoder.isDone();
    }
}
