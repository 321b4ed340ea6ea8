package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.ProgressListener;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.jspecify.annotations.Nullable;

/** Content of a known size, for one call. */
public final class Payload implements AutoCloseable {
    /** Above this, a size would reach the flag bits in a file's name. */
    static final long MAX_SIZE = 1L << 56;

    private final long size;
    private final boolean repeatable;
    private final Writer writer;
    private final ProgressListener progress;
    private final Runnable release;
    private boolean started;

    Payload(long size, boolean repeatable, Writer writer, ProgressListener progress) {
        this(size, repeatable, writer, progress, () -> {});
    }

    Payload(long size, boolean repeatable, Writer writer, ProgressListener progress, Runnable release) {
        this.release = release;
        this.size = size;
        this.repeatable = repeatable;
        this.writer = writer;
        this.progress = progress;
    }

    public long size() {
        return size;
    }

    boolean isRepeatable() {
        return repeatable;
    }

    public boolean canSend() {
        return repeatable || !started;
    }

    /** Spends a round trip on finding a stale connection, if there will be no second try. */
    void prepare(FastDfsConnection connection) throws IOException {
        if (!repeatable) {
            connection.ping();
        }
    }

    /**
     * Puts the content into the sink, which holds the last bytes back until it is told to finish. So content that fails
     * or has the wrong size never makes a whole request.
     *
     * @throws IOException only for a failure of the connection
     */
    public void writeTo(OperationContext call, Sink sink, Checksum checksum) throws IOException {
        started = true;
        new Body(call, sink, checksum).fill();
    }

    @Override
    public void close() {
        release.run();
    }

    static FastDfsException wrongSize(OperationContext call, long declared, String actual) {
        return call.badRequest("the content was declared as " + declared + " bytes but holds " + actual);
    }

    interface Sink {
        /** A buffer with room for some and at most all of the {@code wanted} bytes. */
        ByteBuffer room(long wanted) throws IOException;
    }

    interface NetworkStep<T> {
        T run() throws IOException;
    }

    public interface Writer {
        void writeTo(Body body) throws IOException;
    }

    /** Where a writer puts the content. */
    public final class Body extends OutputStream {
        private final OperationContext call;
        private final Sink sink;
        private final Checksum checksum;
        private long written;
        private @Nullable IOException networkFailure;

        private Body(OperationContext call, Sink sink, Checksum checksum) {
            this.call = call;
            this.sink = sink;
            this.checksum = checksum;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value});
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            if (length > size - written) {
                throw wrongSize(call, size, "more");
            }
            for (int done = 0; done < length; ) {
                ByteBuffer room = room();
                int count = Math.min(room.remaining(), length - done);
                room.put(bytes, offset + done, count);
                done += count;
                added(room, count);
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
                throw wrongSize(call, size, "more");
            }
        }

        private ByteBuffer room() throws IOException {
            return onNetwork(() -> sink.room(size - written));
        }

        /** Runs a step whose failure is the connection's, whatever the writer makes of it. */
        <T> T onNetwork(NetworkStep<T> step) throws IOException {
            if (networkFailure != null) {
                throw networkFailure;
            }
            try {
                return step.run();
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
                throw wrongSize(call, size, "only " + written);
            }
        }
    }
}
