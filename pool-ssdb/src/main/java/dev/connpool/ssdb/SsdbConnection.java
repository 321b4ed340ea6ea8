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
import java.util.concurrent.locks.LockSupport;

/**
 * One socket to SSDB, for one borrower at a time.
 *
 * <p>The socket does not block, for three reasons. The server stops reading while it has a reply
 * that it cannot send, so a batch must be read while it is written. A write needs a timeout as a
 * read does. And only such a read can tell at no cost in time that the server has hung up.
 */
final class SsdbConnection implements Closeable {
    private static final int BUFFER_SIZE = 64 << 10;
    private static final int MANY_REPLIES = 16;
    private static final long PAUSE_NANOS_PER_REPLY = 5_000;
    private static final long PAUSE_NANOS_PER_WRITE = 10_000;
    private static final long LONGEST_PAUSE_NANOS = 500_000;

    private final SocketChannel channel;
    private final Selector selector;
    private final SelectionKey key;
    private final long timeoutNanos;
    private final ByteBuffer out = ByteBuffer.allocate(BUFFER_SIZE);
    private final ByteBuffer in = ByteBuffer.allocate(BUFFER_SIZE);
    private final ReplyDecoder decoder = new ReplyDecoder();
    private final Polling polling = new Polling(System::nanoTime);

    /** What to do between sending the requests and sleeping until a reply comes. */
    private interface Prelude {
        void run(List<List<byte[]>> replies) throws IOException;
    }

    private SsdbConnection(SocketChannel channel, Duration timeout) throws IOException {
        this.channel = channel;
        this.timeoutNanos = TimeUnit.NANOSECONDS.convert(timeout);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
        this.selector = Selector.open();
        this.key = channel.register(selector, SelectionKey.OP_READ);
    }

    static SsdbConnection open(InetSocketAddress address, Duration connectTimeout, Duration timeout)
            throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            int millis = (int) Math.min(Integer.MAX_VALUE, TimeUnit.MILLISECONDS.convert(connectTimeout));
            channel.socket().connect(address, millis);
            return new SsdbConnection(channel, timeout);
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

    /** Sends the requests and returns the blocks of each reply. After a failure, close this. */
    List<List<byte[]>> exchange(List<Request> requests) throws IOException {
        return exchange(requests, Long.MAX_VALUE);
    }

    /** Throws {@link ReplyDecoder.OverBudget} as soon as the replies announce more than {@code budget} bytes. */
    List<List<byte[]>> exchange(List<Request> requests, long budget) throws IOException {
        return exchange(requests, budget, heedsInterrupts(), replies -> {});
    }

    /** For a call that has the client to itself, so that polling takes the processor from no other. */
    List<List<byte[]>> exchangeAlone(Request request) throws IOException {
        return exchange(
                List.of(request),
                Long.MAX_VALUE,
                heedsInterrupts(),
                replies -> polling.run(() -> read(replies, 1) > 0));
    }

    /**
     * Sends several threads' writes, which an interrupt of this one must not cost their answers.
     *
     * @param rivals how many connections take turns at the server's one writer, or 0 to read at once
     */
    List<List<byte[]>> exchangeShared(List<Request> requests, int rivals) throws IOException {
        long pause = PAUSE_NANOS_PER_WRITE * rivals * requests.size();
        return exchange(requests, Long.MAX_VALUE, false, replies -> letRepliesGather(pause));
    }

    /** An earlier interrupt does not count, or clean-up code could never learn whether its write was applied. */
    private static boolean heedsInterrupts() {
        return !Thread.currentThread().isInterrupted();
    }

    private List<List<byte[]>> exchange(List<Request> requests, long budget, boolean abortable, Prelude prelude)
            throws IOException {
        decoder.allow(budget);
        RequestEncoder encoder = new RequestEncoder(requests);
        List<List<byte[]>> replies = new ArrayList<>(requests.size());
        out.limit(0);
        boolean sent = write(encoder);
        if (sent) {
            prelude.run(replies);
        }
        while (replies.size() < requests.size()) {
            await(sent ? SelectionKey.OP_READ : SelectionKey.OP_READ | SelectionKey.OP_WRITE, abortable);
            int count = read(replies, requests.size());
            int outstanding = requests.size() - replies.size();
            sent = sent || (outstanding > 0 && write(encoder));
            if (outstanding >= MANY_REPLIES && count > 0 && count < BUFFER_SIZE / 4) {
                letRepliesGather(outstanding * PAUSE_NANOS_PER_REPLY);
            }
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

    /**
     * The server sends each reply by itself, and pays for waking the reader each time. So while several small ones
     * are due, the reader sleeps for a part of the time that they must take.
     */
    private static void letRepliesGather(long nanos) {
        LockSupport.parkNanos(Math.min(nanos, LONGEST_PAUSE_NANOS));
    }

    /** Reads what has arrived, up to the expected number of replies, and returns its size in bytes. */
    private int read(List<List<byte[]>> replies, int expected) throws IOException {
        int total = 0;
        int count;
        do {
            count = channel.read(in.clear());
            if (count < 0) {
                throw new EOFException("the server closed the connection");
            }
            total += count;
            in.flip();
            List<byte[]> reply;
            while (replies.size() < expected && (reply = decoder.next(in)) != null) {
                replies.add(reply);
            }
        } while (count == BUFFER_SIZE && replies.size() < expected);
        return total;
    }

    private void await(int operations, boolean interruptible) throws IOException {
        long start = System.nanoTime();
        long left = timeoutNanos;
        boolean interrupted = false;
        try {
            key.interestOps(operations);
            while (selector.select(ready -> {}, Math.max(1, TimeUnit.NANOSECONDS.toMillis(left))) == 0) {
                interrupted |= Thread.interrupted();
                if (interrupted && interruptible) {
                    throw new InterruptedIOException("the thread was interrupted");
                }
                left = timeoutNanos - (System.nanoTime() - start);
                if (left <= 0) {
                    throw new SocketTimeoutException("the server was silent for "
                            + TimeUnit.NANOSECONDS.toMillis(timeoutNanos)
                            + " ms (network-timeout)");
                }
            }
        } catch (ClosedSelectorException | CancelledKeyException e) {
            // The pool closed the connection under its borrower: a drain timed out, or it was a leak.
            throw (IOException) new AsynchronousCloseException().initCause(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            selector.close();
        }
    }
}
