package dev.connpool.fastdfs;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Bytes to send. An array or a path can be sent again when a server fails; a stream only if it is small. The client
 * reads a stream to its end and leaves it open.
 */
public final class Content {
    private static final long UNKNOWN = -1;
    /** A stream up to this size is read before a connection is borrowed, so that it can be sent again. */
    private static final int SMALL_STREAM = 256 * 1024;

    private final Opener opener;
    private final String extension;
    private final @Nullable InputStream unsized;
    private final ProgressListener progress;

    private Content(Opener opener, String extension, @Nullable InputStream unsized, ProgressListener progress) {
        this.opener = opener;
        this.extension = extension;
        this.unsized = unsized;
        this.progress = progress;
    }

    /** The whole array, which must not change during the call. */
    public static Content of(byte[] bytes) {
        return of(bytes.length, true, body -> body.write(bytes));
    }

    /** A local file, whose extension is the default for an upload if a storage can keep it whole. */
    public static Content of(Path file) {
        Payload.Writer writer = body -> {
            try (FileChannel channel = FileChannel.open(file)) {
                body.copy(channel);
            }
        };
        Opener opener = progress -> new Payload(Files.size(file), true, writer, progress);
        return new Content(opener, Names.extensionOf(file), null, ProgressListener.NONE);
    }

    /**
     * A stream that holds exactly {@code size} bytes. If it holds more or fewer, the call fails.
     *
     * @throws FastDfsException.BadRequest if the size is negative or over 64 PiB
     */
    public static Content of(InputStream stream, long size) {
        if (size < 0 || size > SMALL_STREAM) {
            return of(size, false, body -> body.copy(stream));
        }
        Opener opener = progress -> {
            byte[] bytes = new byte[(int) size + 1];
            int length = stream.readNBytes(bytes, 0, bytes.length);
            return new Payload(size, true, body -> body.write(bytes, 0, length), progress);
        };
        return new Content(opener, "", null, ProgressListener.NONE);
    }

    /** A stream of unknown length, for {@code upload} and {@code uploadAppender}. */
    public static Content of(InputStream stream) {
        Opener opener = progress -> {
            throw new FastDfsException.BadRequest("only a new file can come from a stream of unknown length: "
                    + "give the size with Content.of(stream, size)");
        };
        return new Content(opener, "", stream, ProgressListener.NONE);
    }

    static Content of(long size, boolean replayable, Payload.Writer writer) {
        if (size < 0 || size > Payload.MAX_SIZE) {
            String hint = size == UNKNOWN ? "; for an unknown length use Content.of(stream)" : "";
            throw new FastDfsException.BadRequest("the size " + size + " must be from 0 to 64 PiB" + hint);
        }
        return new Content(
                progress -> new Payload(size, replayable, writer, progress), "", null, ProgressListener.NONE);
    }

    /** The same content, reporting the bytes sent. */
    public Content withProgress(ProgressListener progress) {
        return new Content(opener, extension, unsized, progress);
    }

    Payload open(Call call) {
        try {
            return opener.open(progress);
        } catch (IOException e) {
            throw call.local("cannot read the content", e);
        }
    }

    String extension(UploadOptions options) {
        return options.extension == null ? extension : options.extension;
    }

    /** The stream, if its length is unknown. */
    @Nullable
    InputStream unsized() {
        return unsized;
    }

    ProgressListener progress() {
        return progress;
    }

    private interface Opener {
        Payload open(ProgressListener progress) throws IOException;
    }
}
