package dev.connpool.fastdfs;

import java.time.Instant;
import java.util.OptionalInt;

/**
 * What a storage says of a file.
 *
 * <p>A fake may implement this. Methods that later releases add will have defaults.
 */
public interface FileInfo {

    /** The present size in bytes. */
    long size();

    /** When it was stored or last changed, to the second. */
    Instant modified();

    /** The CRC in the name of an ordinary file, and empty for other kinds. */
    OptionalInt crc32();

    /** The address of the storage that first stored it, or the empty string if the server no longer knows it. */
    String source();
}
