package dev.connpool.fastdfs.internal.routing;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import java.io.IOException;
import java.time.Instant;

/** How to tell from a storage's copy of a file that a change has reached it. */
public sealed interface Evidence {
    /** Looks at the copy. A missing file is an {@link ErrorStatusException}. */
    boolean isOn(FastDfsConnection connection, FileId id) throws IOException;

    /** When the copy's content or metadata last changed, which tells whether a later change has replaced the evidence. */
    default Instant lastChanged(FastDfsConnection connection, FileId id) throws IOException {
        return connection.storage().info(id).modified();
    }

    /** False if a copy from before the change could pass too, which is too weak to read a replica on. */
    default boolean isConclusive() {
        return true;
    }

    /** Nothing is known of the change. */
    record None() implements Evidence {
        @Override
        public boolean isOn(FastDfsConnection connection, FileId id) throws IOException {
            connection.storage().info(id);
            return true;
        }

        @Override
        public boolean isConclusive() {
            return false;
        }
    }

    /** The file was deleted. */
    record Absence() implements Evidence {
        @Override
        public boolean isOn(FastDfsConnection connection, FileId id) throws IOException {
            connection.storage().info(id);
            return false;
        }
    }

    /** A truncation that has not been seen on every replica yet. */
    record Truncation(long size) implements Evidence {
        @Override
        public boolean isOn(FastDfsConnection connection, FileId id) throws IOException {
            return connection.storage().info(id).size() == size;
        }
    }

    /** The whole metadata, by {@link Copies#digest}. */
    record MetadataDigest(int digest) implements Evidence {
        @Override
        public boolean isOn(FastDfsConnection connection, FileId id) throws IOException {
            return Copies.digest(connection.storage().metadata(id)) == digest;
        }

        /** A storage keeps metadata in a file beside the content, and removes that file when it is cleared. */
        @Override
        public Instant lastChanged(FastDfsConnection connection, FileId id) throws IOException {
            try {
                return connection.storage().info(FileId.parse(id + "-m")).modified();
            } catch (ErrorStatusException cleared) {
                return Instant.MIN;
            }
        }
    }

    /**
     * The file's size and the range that was written last. Changes arrive in order, so the last stands for all.
     *
     * @param size the size, or with {@code isExact} false the least that it can be
     * @param offset where the range starts, or {@link #AT_END}
     */
    record Bytes(long size, boolean isExact, boolean isConclusive, long offset, long length, int crc)
            implements Evidence {
        private static final long AT_END = -1;

        public static Bytes ofSize(long size) {
            return new Bytes(size, true, true, AT_END, 0, 0);
        }

        public static Bytes ofContent(long size, int crc) {
            return new Bytes(size, true, true, AT_END, size, crc);
        }

        public static Bytes appended(Evidence before, long length, int crc) {
            Bytes old = orUnknown(before);
            return new Bytes(old.size + length, old.isExact, old.isConclusive, AT_END, length, crc);
        }

        /** The range may have held these bytes already, and then says nothing of the changes before it. */
        public static Bytes modified(Evidence before, long offset, long length, int crc) {
            Bytes old = orUnknown(before);
            return new Bytes(Math.max(old.size, offset + length), old.isExact, false, offset, length, crc);
        }

        private static Bytes orUnknown(Evidence evidence) {
            return evidence instanceof Bytes bytes ? bytes : new Bytes(0, false, false, AT_END, 0, 0);
        }

        @Override
        public boolean isOn(FastDfsConnection connection, FileId id) throws IOException {
            long actual = connection.storage().info(id).size();
            // Other clients may have added to an appender file since.
            if (id.kind() == FileId.Kind.APPENDER ? actual < size : actual != size) {
                return false;
            }
            Checksum checksum = Checksum.create(false);
            Copies.read(
                    connection, id, offset == AT_END ? (isExact ? size : actual) - length : offset, length, checksum);
            return checksum.standard() == crc;
        }
    }
}
