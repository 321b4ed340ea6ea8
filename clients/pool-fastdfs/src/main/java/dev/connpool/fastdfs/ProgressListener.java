package dev.connpool.fastdfs;

/** Follows a transfer, on the calling thread. Throwing aborts the transfer. */
@FunctionalInterface
public interface ProgressListener {
    /** Hears nothing. */
    ProgressListener NONE = (transferred, total) -> {};

    /**
     * More bytes were transferred. The count begins again if the transfer does, on another server.
     *
     * @param total the size of the whole transfer
     */
    void progress(long transferred, long total);
}
