package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.ProgressListener;
import dev.connpool.fastdfs.UploadOptions;
import dev.connpool.fastdfs.internal.protocol.ContentGuard;
import dev.connpool.fastdfs.internal.protocol.Names;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Where the bytes of a {@link dev.connpool.fastdfs.Content} come from. */
public final class ContentSource {
    public static final long UNKNOWN = -1;
    /** A stream up to this size is always read before a connection is borrowed, so that it can be sent again. */
    private static final int SMALL_STREAM = 256 * 1024;

    private static final int COPY_BUFFER = 64 * 1024;

    private final Source bytes;
    private final Opener opener;
    private final String extension;
    private final ProgressListener progress;

    private ContentSource(Source bytes, Opener opener, String extension, ProgressListener progress) {
        this.bytes = bytes;
        this.opener = opener;
        this.extension = extension;
        this.progress = progress;
    }

    public static ContentSource of(byte[] bytes) {
        return repeatable(bytes.length, body -> body.write(bytes));
    }

    public static ContentSource of(Path file) {
        Payload.Writer writer = body -> {
            try (FileChannel channel = FileChannel.open(file)) {
                body.copy(channel);
            }
        };
        Opener opener = (call, spool, mustRepeat, progress) -> new Payload(Files.size(file), true, writer, progress);
        return new ContentSource(out -> Files.copy(file, out), opener, Names.extensionOf(file), ProgressListener.NONE);
    }

    public static ContentSource of(InputStream stream, long size) {
        Source source = out -> copy(stream, size, out);
        Opener once = once(size, source).opener;
        return of(source, (call, spool, mustRepeat, progress) -> {
            Payload.Writer rewinding = mustRepeat ? rewinding(stream, size) : null;
            return rewinding == null
                    ? once.open(call, spool, mustRepeat, progress)
                    : new Payload(size, true, rewinding, progress);
        });
    }

    public static ContentSource of(Callable<? extends InputStream> opener, long size) {
        return repeatable(size, body -> {
            try (InputStream stream = opener.call()) {
                copy(stream, size, body);
            } catch (IOException | RuntimeException e) {
                throw e;
            } catch (Exception e) {
                if (e instanceof InterruptedException) {
                    Thread.currentThread().interrupt();
                }
                throw new IOException(e);
            }
        });
    }

    public static ContentSource of(InputStream stream) {
        Source source = out -> copy(stream, UNKNOWN, out);
        return of(source, (call, spool, mustRepeat, progress) -> spool.fill(call, source, UNKNOWN, progress));
    }

    public static ContentSource repeatable(long size, Source source) {
        checkSize(size);
        return of(source, (call, spool, mustRepeat, progress) -> new Payload(size, true, source::writeTo, progress));
    }

    public static ContentSource once(long size, Source source) {
        checkSize(size);
        return of(
                source,
                (call, spool, mustRepeat, progress) -> mustRepeat || size <= SMALL_STREAM
                        ? spool.fill(call, source, size, progress)
                        : new Payload(size, false, source::writeTo, progress));
    }

    private static ContentSource of(Source bytes, Opener opener) {
        return new ContentSource(bytes, opener, "", ProgressListener.NONE);
    }

    public ContentSource withProgress(ProgressListener progress) {
        return new ContentSource(bytes, opener, extension, progress);
    }

    public void writeTo(OutputStream out) throws IOException {
        bytes.writeTo(out);
    }

    /** For a new file, which can take a stream as it comes. */
    public Payload open(OperationContext call, Spool spool) {
        return open(call, spool, false);
    }

    /** For a change or a slave, which has to start again if the {@link ContentGuard} stops it. */
    Payload openRepeatable(OperationContext call, Spool spool) {
        return open(call, spool, true);
    }

    public String extension(UploadOptions options) {
        return options.extension().orElse(extension);
    }

    private Payload open(OperationContext call, Spool spool, boolean mustRepeat) {
        try {
            return opener.open(call, spool, mustRepeat, progress);
        } catch (IOException e) {
            throw call.local("cannot read the content", e);
        }
    }

    /**
     * A stream over an array or a file is as sure to be whole as they are, so it needs no spool. Null for any other, and
     * for a subclass, which may do anything as it is read.
     */
    private static Payload.@Nullable Writer rewinding(InputStream stream, long size) throws IOException {
        if (stream.getClass() == ByteArrayInputStream.class && stream.available() == size) {
            return body -> {
                // A mark of our own would replace the caller's.
                if (stream.available() != size) {
                    stream.reset();
                    stream.skipNBytes(stream.available() - size);
                }
                stream.transferTo(body);
            };
        }
        if (stream.getClass() == FileInputStream.class) {
            FileChannel file = ((FileInputStream) stream).getChannel();
            long start = file.size() - size;
            // A pipe has no position, and a size of 0.
            if (size > 0 && start >= 0 && file.position() == start) {
                return body -> body.copy(file.position(start));
            }
        }
        return null;
    }

    private static void checkSize(long size) {
        if (size < 0 || size > Payload.MAX_SIZE) {
            String hint = size == UNKNOWN ? "; for an unknown length use Content.of(stream)" : "";
            throw new FastDfsException.BadRequest("the size " + size + " must be from 0 to 64 PiB" + hint);
        }
    }

    /** Unlike {@code transferTo}, it reads in large steps. */
    private static void copy(InputStream stream, long size, OutputStream out) throws IOException {
        byte[] buffer = new byte[size == UNKNOWN ? COPY_BUFFER : (int) Math.min(size + 1, COPY_BUFFER)];
        for (int count; (count = stream.read(buffer)) >= 0; ) {
            out.write(buffer, 0, count);
        }
    }

    /** Writes all the content. */
    public interface Source {
        void writeTo(OutputStream out) throws IOException;
    }

    private interface Opener {
        Payload open(OperationContext call, Spool spool, boolean mustRepeat, ProgressListener progress)
                throws IOException;
    }
}
