package dev.connpool.fastdfs.internal.protocol;

import dev.connpool.core.ServerAddress;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * A socket whose reads and writes both time out. It blocks, which costs one system call for each, and the {@link
 * Watchdog} closes it when one takes too long. Any failure breaks it for good.
 */
final class TimedSocket implements AutoCloseable {
    private static final long NOT_WAITING = Long.MIN_VALUE;

    private final ServerAddress address;
    private final SocketChannel channel;
    private final Watchdog watchdog;

    // Shared with the watchdog.
    private volatile long waitingSince = NOT_WAITING;
    private volatile boolean shortTimeout;
    private volatile boolean sending;
    private volatile boolean broken;
    private volatile @Nullable String timedOut;

    TimedSocket(ServerAddress address, Watchdog watchdog) throws IOException {
        this.address = address;
        this.channel = SocketChannel.open();
        this.watchdog = watchdog;
    }

    /** Looks the host up afresh. */
    void connect() throws IOException {
        watchdog.watch(this);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        channel.socket()
                .connect(new InetSocketAddress(address.host(), address.port()), watchdog.connectTimeoutMillis());
    }

    public ServerAddress address() {
        return address;
    }

    /** With the short timeout, it waits only for {@code connect-timeout}. */
    void setShortTimeout(boolean shortTimeout) {
        this.shortTimeout = shortTimeout;
    }

    /** The server has begun a reply. */
    void answered() {
        shortTimeout = false;
        watchdog.answered(address);
    }

    /** Reads at least a byte, with a timeout that counts from {@code since}. */
    public void read(ByteBuffer buffer, long since) throws IOException {
        waitingSince = since;
        try {
            if (channel.read(buffer) < 0) {
                throw new EOFException("the server closed the connection");
            }
        } catch (IOException e) {
            throw failed(e);
        } finally {
            waitingSince = NOT_WAITING;
        }
    }

    public void write(ByteBuffer buffer) throws IOException {
        waitingSince = System.nanoTime();
        sending = true;
        try {
            while (buffer.hasRemaining()) {
                channel.write(buffer);
            }
        } catch (IOException e) {
            throw failed(e);
        } finally {
            sending = false;
            waitingSince = NOT_WAITING;
        }
    }

    boolean hasInput() throws IOException {
        return channel.socket().getInputStream().available() > 0;
    }

    /** Fails if the server has closed the connection or sent anything, at no cost of a round trip. */
    void checkQuiet(ByteBuffer scratch) throws IOException {
        try {
            channel.configureBlocking(false);
            if (channel.read(scratch) != 0) {
                throw new EOFException("the server had closed the connection");
            }
            channel.configureBlocking(true);
        } catch (IOException e) {
            throw failed(e);
        }
    }

    /** Ends the output, and tells whether the server then hangs up. A reply instead is left in the buffer. */
    boolean awaitHangUp(ByteBuffer scratch) {
        broken = true;
        shortTimeout = true;
        try {
            channel.shutdownOutput();
            long since = System.nanoTime();
            while (scratch.position() < FastDfsConnection.HEADER) {
                read(scratch, since);
            }
            return false;
        } catch (IOException e) {
            return e instanceof EOFException || e instanceof SocketException;
        }
    }

    void markBroken() {
        broken = true;
    }

    boolean isSound() {
        return !broken && channel.isOpen();
    }

    /** For the watchdog: how long the present read or write has blocked. */
    long blockedNanos() {
        long since = waitingSince;
        return since == NOT_WAITING ? 0 : System.nanoTime() - since;
    }

    boolean hasShortTimeout() {
        return shortTimeout;
    }

    /** For the watchdog: ends a write that is blocked because the server has answered instead of reading on. */
    void abortIfRefused() {
        try {
            if (sending && hasInput()) {
                broken = true;
                channel.shutdownOutput();
            }
        } catch (IOException ignored) {
            // The connection is closed, so the write has ended anyway.
        }
    }

    /** For the watchdog: ends the present read or write. */
    void timeOut(String limit) {
        timedOut = limit;
        close();
    }

    @Override
    public void close() {
        watchdog.forget(this);
        try {
            channel.close();
        } catch (IOException ignored) {
            // The descriptor is released whatever close reports.
        }
    }

    private IOException failed(IOException cause) {
        broken = true;
        String limit = timedOut;
        return limit == null ? cause : new SocketTimeoutException("the server made no progress within " + limit);
    }
}
