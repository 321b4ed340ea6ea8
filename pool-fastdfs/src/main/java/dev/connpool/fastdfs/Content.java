package dev.connpool.fastdfs;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;

/**
 * Bytes to send. All content can be sent again when a server fails, except a long stream of known size that makes a
 * new file. The client reads a stream to its end and leaves it open.
 */
public final class Content {
    static final long UNKNOWN = -1;
    /** A stream up to this size is always read before a connection is borrowed, so that it can be sent again. */
    private static final int SMALL_STREAM = 256 * 1024;

    private static final int COPY_BUFFER = 64 * 1024;

    private final Opener opener;
    private final String extension;
    private final ProgressListener progress;

    private Content(Opener opener, String extension, ProgressListener progress) {
        this.opener = opener;
        this.extension = extension;
        this.progress = progress;
    }

    /** The whole array, which must not change during the call. */
    public static Content of(byte[] bytes) {
        return repeatable(bytes.length, body -> body.write(bytes));
    }

    /** A local file, whose extension is the default for an upload if a storage can keep it whole. */
    public static Content of(Path file) {
        Payload.Writer writer = body -> {
            try (FileChannel channel = FileChannel.open(file)) {
                body.copy(channel);
            }
        };
        Opener opener = (call, spool, mustRepeat, progress) -> new Payload(Files.size(file), true, writer, progress);
        return new Content(opener, Names.extensionOf(file), ProgressListener.NONE);
    }

    /**
     * A stream that holds exactly {@code size} bytes. If it holds more or fewer, the call fails.
     *
     * @throws FastDfsException.BadRequest if the size is negative or over 64 PiB
     */
    public static Content of(InputStream stream, long size) {
        return once(size, out -> copy(stream, size, out));
    }

    /**
     * Exactly {@code size} bytes that can be read more than once, such as those of a multipart file. The client opens a
     * stream for each attempt, and closes it.
     *
     * @throws FastDfsException.BadRequest if the size is negative or over 64 PiB
     */
    public static Content of(Callable<? extends InputStream> opener, long size) {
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

    /** A stream of unknown length. It is read first, past 1 MiB into a temporary file within {@code max-spool}. */
    public static Content of(InputStream stream) {
        return of((call, spool, mustRepeat, progress) ->
                spool.fill(call, out -> copy(stream, UNKNOWN, out), UNKNOWN, progress));
    }

    static Content repeatable(long size, Payload.Writer writer) {
        checkSize(size);
        return of((call, spool, mustRepeat, progress) -> new Payload(size, true, writer, progress));
    }

    static Content once(long size, Source source) {
        checkSize(size);
        return of((call, spool, mustRepeat, progress) -> mustRepeat || size <= SMALL_STREAM
                ? spool.fill(call, source, size, progress)
                : new Payload(size, false, source::writeTo, progress));
    }

    private static Content of(Opener opener) {
        return new Content(opener, "", ProgressListener.NONE);
    }

    /** The same content, reporting the bytes sent. */
    public Content withProgress(ProgressListener progress) {
        return new Content(opener, extension, progress);
    }

    /** For a new file, which can take a stream as it comes. */
    Payload open(Call call, Spool spool) {
        return open(call, spool, false);
    }

    /** For a change or a slave, which has to start again if the {@link ContentGuard} stops it. */
    Payload openRepeatable(Call call, Spool spool) {
        return open(call, spool, true);
    }

    String extension(UploadOptions options) {
        return options.extension == null ? extension : options.extension;
    }

    private Payload open(Call call, Spool spool, boolean mustRepeat) {
        try {
            return opener.open(call, spool, mustRepeat, progress);
        } catch (IOException e) {
            throw call.local("cannot read the content", e);
        }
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

    /** Content that can be read only once. */
    interface Source {
        void writeTo(OutputStream out) throws IOException;
    }

    private interface Opener {
        Payload open(Call call, Spool spool, boolean mustRepeat, ProgressListener progress) throws IOException;
    }
}
