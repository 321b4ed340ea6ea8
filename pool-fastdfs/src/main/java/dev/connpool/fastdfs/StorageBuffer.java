package dev.connpool.fastdfs;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import org.csource.fastdfs.ProtoCommon;

/**
 * What is known of a storage's {@code buff_size}, which it rounds up to a multiple of 8 and tells nobody.
 *
 * @param size the size, or unless {@code exact} a lower bound
 */
record StorageBuffer(int size, boolean exact) {
    /** No storage starts with a smaller buffer. */
    static final StorageBuffer UNKNOWN = new StorageBuffer(64 * 1024 + 16, false);

    private static final int ALIGNMENT = 8;
    private static final int STOCK = 256 * 1024;
    private static final int LARGEST_MEASURED = 4 * 1024 * 1024;
    /** An appender file from 1970, which no storage has. */
    private static final byte[] NO_FILE = "M00/00/00/AAAAAAAAAAAEAAAAAAAAAAAAAAA0000000".getBytes(US_ASCII);

    /** The first position in a request, from {@code position} on, where a buffer may end. */
    long nextBoundary(long position) {
        int step = exact ? size : ALIGNMENT;
        return Math.max(size, (position + step - 1) / step * step);
    }

    /**
     * Finds the size by appending zeros to a missing file, on connections of its own. After the refusal, a storage
     * hangs up on any zeros that did not fit its buffer.
     */
    static StorageBuffer measure(ServerAddress storage, Watchdog watchdog) throws IOException {
        Probe probe = new Probe(storage, watchdog);
        int fits = UNKNOWN.size;
        int tooLong = LARGEST_MEASURED + 2 * ALIGNMENT;
        while (tooLong - fits > ALIGNMENT) {
            int middle = nextGuess(fits, tooLong);
            if (probe.fits(middle)) {
                fits = middle;
            } else {
                tooLong = middle;
            }
        }
        if (fits > LARGEST_MEASURED) {
            return new StorageBuffer(fits, false);
        }
        // A connection that broke for another reason has misled the search.
        if (!probe.endsAt(fits)) {
            throw new IOException("the storage's buff_size could not be measured");
        }
        return new StorageBuffer(fits, true);
    }

    /** A binary search that tries the stock size first. */
    private static int nextGuess(int fits, int tooLong) {
        int stock = fits == STOCK ? STOCK + ALIGNMENT : STOCK;
        return fits < stock && stock < tooLong ? stock : (fits + tooLong) / 2 / ALIGNMENT * ALIGNMENT;
    }

    private record Probe(ServerAddress storage, Watchdog watchdog) {
        /** A ping after the request is answered only if nothing of the request was left unread. */
        boolean fits(int length) throws IOException {
            return answersPing(append(length));
        }

        /** Part of a longer request is refused only if it fills the buffer, and the ping then shows that it fits. */
        boolean endsAt(int length) throws IOException {
            return answersPing(append(length + ALIGNMENT).limit(length));
        }

        private boolean answersPing(ByteBuffer request) throws IOException {
            try (TimedSocket socket = new TimedSocket(storage, watchdog)) {
                socket.connect();
                int refusal;
                try {
                    socket.write(request);
                    refusal = status(socket);
                    if (refusal == Refusal.NOT_FOUND) {
                        socket.write(ByteBuffer.wrap(
                                ProtoCommon.packHeader(ProtoCommon.FDFS_PROTO_CMD_ACTIVE_TEST, 0, (byte) 0)));
                        return status(socket) == 0;
                    }
                } catch (SocketTimeoutException | ClosedChannelException e) {
                    throw e;
                } catch (IOException hungUp) {
                    return false;
                }
                throw new ProtocolException("an append to a missing file was answered with status " + refusal);
            }
        }

        /** A request of this length in all. */
        private static ByteBuffer append(int length) {
            ByteBuffer request = ByteBuffer.allocate(length)
                    .putLong(length - Wire.HEADER)
                    .put(ProtoCommon.STORAGE_PROTO_CMD_APPEND_FILE)
                    .put((byte) 0)
                    .putLong(NO_FILE.length);
            long zeros = (long) length - request.position() - Long.BYTES - NO_FILE.length;
            return request.putLong(zeros).put(NO_FILE).rewind();
        }

        private static int status(TimedSocket socket) throws IOException {
            ByteBuffer header = ByteBuffer.allocate(Wire.HEADER);
            long since = System.nanoTime();
            while (header.hasRemaining()) {
                socket.read(header, since);
            }
            return header.get(Wire.HEADER - 1);
        }
    }
}
