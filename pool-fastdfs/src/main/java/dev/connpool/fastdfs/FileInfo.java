package dev.connpool.fastdfs;

import java.time.Instant;
import java.util.OptionalInt;

/**
 * What a storage says of a file.
 *
 * @param size the present size in bytes
 * @param modified when it was stored or last changed, to the second
 * @param crc32 the CRC in the name of an ordinary file, and empty for other kinds
 * @param source the address of the storage that first stored it, or the empty string if the server no longer knows it
 */
public record FileInfo(long size, Instant modified, OptionalInt crc32, String source) {}
