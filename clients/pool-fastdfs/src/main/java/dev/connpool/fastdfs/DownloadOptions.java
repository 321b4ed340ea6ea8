package dev.connpool.fastdfs;

import static dev.connpool.client.Arguments.notNull;

/** Which part of a file to read, and who follows the transfer. Immutable. */
public final class DownloadOptions {
    private static final DownloadOptions DEFAULTS = new DownloadOptions(0, Long.MAX_VALUE, ProgressListener.NONE);

    private final long offset;
    private final long length;
    private final ProgressListener progress;

    private DownloadOptions(long offset, long length, ProgressListener progress) {
        this.offset = offset;
        this.length = length;
        this.progress = progress;
    }

    /** The whole file. */
    public static DownloadOptions defaults() {
        return DEFAULTS;
    }

    /**
     * Reads at most {@code length} bytes from {@code offset}; {@link Long#MAX_VALUE} reads to the end. An offset at the
     * end gives no bytes, and one past it is a bad request.
     *
     * @throws FastDfsException.BadRequest if either is negative
     */
    public DownloadOptions withRange(long offset, long length) {
        if (offset < 0 || length < 0) {
            throw new FastDfsException.BadRequest(
                    "the offset " + offset + " and the length " + length + " of a range must not be negative");
        }
        return new DownloadOptions(offset, length, progress);
    }

    /** Reports the bytes received. */
    public DownloadOptions withProgress(ProgressListener progress) {
        return new DownloadOptions(offset, length, notNull(progress, "progress"));
    }

    /** Where the range starts. */
    public long offset() {
        return offset;
    }

    /** The most bytes to read, which is {@link Long#MAX_VALUE} for all. */
    public long length() {
        return length;
    }

    /** Who follows the transfer. */
    public ProgressListener progress() {
        return progress;
    }
}
