package dev.connpool.autoconfigure.web;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.spring.FastDfsResource;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A response body made of ranges of a file and the text between them. It holds one connection at a time. */
final class FileBody implements Closeable {
    private static final int CHUNK_BYTES = 64 * 1024;

    private record Piece(Supplier<InputStream> opener, long length) {}

    private final FastDfsResource file;
    private final Queue<Piece> pieces = new ArrayDeque<>();

    /** In WebFlux, a response that is cancelled is closed while another thread may be reading it. */
    private final ReentrantLock lock = new ReentrantLock();

    private InputStream current = InputStream.nullInputStream();
    private long leftOfCurrent;
    private byte @Nullable [] ahead;
    private boolean closed;

    FileBody(FastDfsResource file) {
        this.file = file;
    }

    void addRange(long offset, long length) {
        pieces.add(new Piece(() -> file.getInputStream(offset, length), length));
    }

    /** Opens the file at once, since its first bytes come with its length, which then needs no call of its own. */
    void addWholeFile() throws IOException {
        lock.lock();
        try {
            if (!closed) {
                var content = new PushbackInputStream(file.getInputStream());
                current = content;
                int first = content.read();
                if (first >= 0) {
                    content.unread(first);
                    leftOfCurrent = file.contentLength();
                }
            }
        } finally {
            lock.unlock();
        }
    }

    void addText(String text) {
        byte[] bytes = text.getBytes(US_ASCII);
        pieces.add(new Piece(() -> new ByteArrayInputStream(bytes), bytes.length));
    }

    /** The length of what has not been fetched. */
    long length() {
        return leftOfCurrent + pieces.stream().mapToLong(Piece::length).sum();
    }

    /** Fetches the chunk that {@link #nextChunk} will give next. */
    void fetchAhead() throws IOException {
        ahead = nextChunk(null);
    }

    /** The next bytes, or null at the end and once closed. An earlier chunk that is no longer needed may be reused. */
    byte @Nullable [] nextChunk(byte @Nullable [] spare) throws IOException {
        lock.lock();
        try {
            byte[] chunk = ahead != null || closed ? ahead : read(spare);
            ahead = null;
            return chunk;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() throws IOException {
        lock.lock();
        try {
            closed = true;
            current.close();
        } finally {
            lock.unlock();
        }
    }

    private byte @Nullable [] read(byte @Nullable [] spare) throws IOException {
        if (leftOfCurrent == 0) {
            current.close();
            Piece next = pieces.poll();
            if (next == null) {
                return null;
            }
            current = next.opener().get();
            leftOfCurrent = next.length();
        }
        int length = (int) Math.min(CHUNK_BYTES, leftOfCurrent);
        byte[] chunk = spare != null && spare.length == length ? spare : new byte[length];
        if (current.readNBytes(chunk, 0, chunk.length) < chunk.length) {
            throw new FastDfsException.Unavailable(file.getId() + " became shorter while it was being read", null);
        }
        leftOfCurrent -= chunk.length;
        return chunk;
    }
}
