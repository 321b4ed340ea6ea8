package dev.connpool.fastdfs.internal.transfer;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A download that runs as it is read. It gives its connection back with the last byte, even before it is closed. */
final class DownloadStream extends InputStream {
    private final Download download;
    private final Runnable onEnd;
    /** The chunk is the connection's own buffer, so a close on another thread must not return it during a read. */
    private final ReentrantLock lock = new ReentrantLock();

    private ByteBuffer chunk = ByteBuffer.allocate(0);
    private boolean ended;
    private boolean closed;
    private @Nullable RuntimeException failure;

    DownloadStream(Download download, Runnable onEnd) {
        this.download = download;
        this.onEnd = onEnd;
        download.showAsIdle(true);
        endIfDrained();
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        lock.lock();
        try {
            if (closed) {
                throw new IOException("the stream is closed");
            }
            if (length > 0 && !ended && !chunk.hasRemaining()) {
                advance();
            }
            if (failure != null) {
                throw new IOException(failure.getMessage(), failure);
            }
            int count = Math.min(length, chunk.remaining());
            chunk.get(bytes, offset, count);
            endIfDrained();
            return count == 0 && length > 0 ? -1 : count;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public int available() {
        lock.lock();
        try {
            return closed ? 0 : chunk.remaining();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
            end();
        } finally {
            lock.unlock();
        }
    }

    /** Counts the connection as leaked, and gives it back. */
    void closeAsLeaked() {
        lock.lock();
        try {
            download.reportLeak();
            close();
        } finally {
            lock.unlock();
        }
    }

    private void advance() {
        try {
            download.showAsIdle(false);
            chunk = Objects.requireNonNullElse(download.next(), chunk);
            download.showAsIdle(true);
        } catch (RuntimeException e) {
            failure = e;
            end();
        }
    }

    private void endIfDrained() {
        if (!chunk.hasRemaining() && download.position() == download.length()) {
            end();
        }
    }

    private void end() {
        if (!ended) {
            ended = true;
            download.close();
            onEnd.run();
        }
    }
}
