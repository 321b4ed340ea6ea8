package dev.connpool.ssdb;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * One socket to SSDB, for one borrower at a time.
 *
 * <p>The socket does not block, for three reasons. The server stops reading while it has a reply
 * that it cannot send, so a batch must be read while it is written. A write needs a timeout as a
 * read does. And only such a read can tell at no cost in time that the server has hung up.
 */
final class SsdbConnection implements Closeable {
    private static final int BUFFER_SIZE = 64 << 10;

    private final SocketChannel channel;
    private final Selector selector;
    private final SelectionKey key;
    private final ByteBuffer out = ByteBuffer.allocate(BUFFER_SIZE);
    private final ByteBuffer in = ByteBuffer.allocate(BUFFER_SIZE);
    private final ReplyDecoder decoder;

    private SsdbConnection(SocketChannel channel, long maxReply) throws IOException {
        this.channel = channel;
        this.decoder = new ReplyDecoder(maxReply);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
        this.selector = Selector.open();
        this.key = channel.register(selector, SelectionKey.OP_READ);
    }

    static SsdbConnection open(InetSocketAddress address, Duration connectTimeout, long maxReply) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            int millis = (int) Math.min(Integer.MAX_VALUE, TimeUnit.MILLISECONDS.convert(connectTimeout));
            channel.socket().connect(address, millis);
            return new SsdbConnection(channel, maxReply);
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    /** Whether the server has hung up, or sent something unasked, since the last reply. */
    boolean isStale() {
        try {
            return channel.read(in.clear()) != 0;
        } catch (IOException e) {
            return true;
        }
    }

    /**
     * Sends the requests and returns the blocks of each reply. After a failure, close this.
     *
     * @param timeoutNanos how long the server may neither send nor take a byte
     */
    List<List<byte[]>> exchange(List<Request> requests, long timeoutNanos) throws IOException {
        RequestEncoder encoder = new RequestEncoder(requests);
        List<List<byte[]>> replies = new ArrayList<>(requests.size());
        out.limit(0);
        boolean sent = write(encoder);
        while (replies.size() < requests.size()) {
            await(sent ? SelectionKey.OP_READ : SelectionKey.OP_READ | SelectionKey.OP_WRITE, timeoutNanos);
            read(requests, replies);
            sent = sent || (replies.size() < requests.size() && write(encoder));
        }
        if (!sent || in.hasRemaining()) {
            throw new ProtocolException("the server sent more replies than it was sent requests");
        }
        return replies;
    }

    /** Writes until the socket is full, and tells whether that was everything. */
    private boolean write(RequestEncoder encoder) throws IOException {
        do {
            if (!out.hasRemaining()) {
                encoder.fill(out.clear());
                out.flip();
            }
            channel.write(out);
        } while (!out.hasRemaining() && !encoder.isDone());
        return !out.hasRemaining();
    }

    /** Reads what has arrived, up to one reply for each request. */
    private void read(List<Request> requests, List<List<byte[]>> replies) throws IOException {
        while (true) {
            int count = channel.read(in.clear());
            if (count < 0) {
                throw new EOFException("the server closed the connection");
            }
            in.flip();
            List<byte[]> reply;
            while (replies.size() < requests.size() && (reply = decoder.next(in)) != null) {
                ReplyShape.check(requests.get(replies.size()), reply);
                replies.add(reply);
            }
            if (count < BUFFER_SIZE || replies.size() == requests.size()) {
                return;
            }
            checkInterrupt();
        }
    }

    private void await(int operations, long timeoutNanos) throws IOException {
        long start = System.nanoTime();
        try {
            key.interestOps(operations);
            for (long left = timeoutNanos; left > 0; left = timeoutNanos - (System.nanoTime() - start)) {
                checkInterrupt();
                if (selector.select(ready -> {}, Math.max(1, TimeUnit.NANOSECONDS.toMillis(left))) > 0) {
                    return;
                }
            }
        } catch (ClosedSelectorException | CancelledKeyException e) {
            // The pool closed the connection under its borrower: a drain timed out, or it was a leak.
            throw (IOException) new AsynchronousCloseException().initCause(e);
        }
        throw new SocketTimeoutException(
                "the server was silent for " + TimeUnit.NANOSECONDS.toMillis(timeoutNanos) + " ms (network-timeout)");
    }

    private static void checkInterrupt() throws InterruptedIOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("the thread was interrupted");
        }
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            selector.close();
        }
    }
}
