package dev.connpool.fastdfs;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.jspecify.annotations.Nullable;

/** Content of a known size, for one call. */
final class Payload {
    /** Above this, a size would reach the flag bits in a file's name. */
    static final long MAX_SIZE = 1L << 56;

    private static final int COPY_BUFFER = 64 * 1024;

    private final long size;
    private final boolean replayable;
    private final Writer writer;
    private final ProgressListener progress;
    private boolean started;

    Payload(long size, boolean replayable, Writer writer, ProgressListener progress) {
        this.size = size;
        this.replayable = replayable;
        this.writer = writer;
        this.progress = progress;
    }

    long size() {
        return size;
    }

    boolean canSend() {
        return replayable || !started;
    }

    /** Spends a round trip on finding a stale connection, if there will be no second try. */
    void prepare(Wire wire) throws IOException {
        if (!replayable) {
            wire.ping();
        }
    }

    /**
     * Adds the content to the request on the wire. The wire holds the last bytes back until the reply is asked for, so
     * content that fails or has the wrong size never makes a whole request.
     *
     * @throws IOException only for a failure of the connection
     */
    void send(Call call, Wire wire, Checksum checksum) throws IOException {
        started = true;
        Body body = new Body(call, wire, checksum);
        try {
            body.fill();
        } catch (RuntimeException e) {
            wire.abandon();
            throw e;
        }
    }

    interface Writer {
        void writeTo(Body body) throws IOException;
    }

    /** Where a writer puts the content. */
    final class Body extends OutputStream {
        private final Call call;
        private final Wire wire;
        private final Checksum checksum;
        private long written;
        private @Nullable IOException networkFailure;

        private Body(Call call, Wire wire, Checksum checksum) {
            this.call = call;
            this.wire = wire;
            this.checksum = checksum;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value});
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            if (length > size - written) {
                throw wrongSize("more");
            }
            for (int done = 0; done < length; ) {
                ByteBuffer room = room();
                int count = Math.min(room.remaining(), length - done);
                room.put(bytes, offset + done, count);
                done += count;
                added(room, count);
            }
        }

        void copy(InputStream stream) throws IOException {
            byte[] buffer = new byte[COPY_BUFFER];
            for (int count; (count = stream.read(buffer)) >= 0; ) {
                write(buffer, 0, count);
            }
        }

        void copy(FileChannel file) throws IOException {
            while (written < size) {
                ByteBuffer room = room();
                int count = file.read(room);
                if (count < 0) {
                    return;
                }
                added(room, count);
            }
            if (file.read(ByteBuffer.allocate(1)) > 0) {
                throw wrongSize("more");
            }
        }

        private ByteBuffer room() throws IOException {
            if (networkFailure != null) {
                throw networkFailure;
            }
            try {
                return wire.room(size - written);
            } catch (IOException e) {
                networkFailure = e;
                throw e;
            }
        }

        private void added(ByteBuffer room, int count) {
            checksum.update(room.slice(room.position() - count, count));
            written += count;
            progress.progress(written, size);
        }

        private void fill() throws IOException {
            try {
                writer.writeTo(this);
            } catch (IOException e) {
                if (networkFailure == null) {
                    throw call.local("cannot read the content after " + written + " of " + size + " bytes", e);
                }
            }
            if (networkFailure != null) {
                throw networkFailure;
            }
            if (written < size) {
                throw wrongSize("only " + written);
            }
        }

        private FastDfsException wrongSize(String actual) {
            return call.badRequest("the content was declared as " + size + " bytes but holds " + actual);
        }
    }
}
