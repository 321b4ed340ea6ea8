package dev.connpool.test;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/**
 * An entry of a storage's replication log (its binlog), with the real server's rule for replaying it on a replica.
 *
 * <p>An entry holds names and sizes, never content. Content is read from the source's disk at the time of the replay, and
 * an entry that no longer fits either disk is skipped. That is how a lagging replica can end up different for good.
 */
sealed interface Change {
    /** The file that the change leaves behind or removes. Metadata is a file too. */
    String name();

    /** What a source compares to tell whether two entries may be replayed at once. */
    default String logText() {
        return name();
    }

    /** Replays the change, and tells whether the replica's sync timestamp advances. */
    boolean replay(Transfer transfer) throws IOException;

    /** The two disks of a replay. */
    record Transfer(Disk source, Disk replica, DataFolder folder) {
        boolean copyWhole(String name) throws IOException {
            if (!source.has(name)) {
                return false;
            }
            folder.copy(name, source, replica);
            return true;
        }
    }

    /** A new file. A replica that has a file of that name and size keeps it, whatever it holds. */
    record Create(String name) implements Change {
        @Override
        public boolean replay(Transfer transfer) throws IOException {
            long size = transfer.source.size(name);
            return size >= 0 && (transfer.replica.size(name) == size || transfer.copyWhole(name));
        }
    }

    /** Metadata that replaces earlier metadata. */
    record Replace(String name) implements Change {
        @Override
        public boolean replay(Transfer transfer) throws IOException {
            return transfer.copyWhole(name);
        }
    }

    /** An append or a modify. It is skipped once the source's file is renamed, deleted or cut below the range. */
    record Write(String name, long offset, long length, boolean append) implements Change {
        @Override
        public boolean replay(Transfer transfer) throws IOException {
            long end = offset + length;
            if (transfer.source.size(name) < end) {
                return false;
            }
            long size = transfer.replica.size(name);
            if (append ? size != offset : size < offset) {
                return size >= end || transfer.copyWhole(name);
            }
            writeAt(offset, transfer);
            return true;
        }

        @Override
        public String logText() {
            return name + " " + offset + " " + length;
        }

        void writeAt(long position, Transfer transfer) throws IOException {
            if (transfer.source.size(name) < offset + length) {
                return;
            }
            try (FileChannel from = FileChannel.open(transfer.source.path(name));
                    var to = new RandomAccessFile(transfer.replica.path(name).toFile(), "rw")) {
                to.seek(position);
                for (long done = 0; done < length; ) {
                    done += from.transferTo(offset + done, length - done, to.getChannel());
                }
            }
        }
    }

    /** A replica whose copy is not of the old size ignores it. */
    record Truncate(String name, long oldSize, long newSize) implements Change {
        @Override
        public boolean replay(Transfer transfer) throws IOException {
            if (!transfer.source.has(name) || transfer.replica.size(name) != oldSize) {
                return false;
            }
            try (var file = new RandomAccessFile(transfer.replica.path(name).toFile(), "rw")) {
                file.setLength(newSize);
            }
            return true;
        }

        @Override
        public String logText() {
            return name + " " + oldSize + " " + newSize;
        }
    }

    /** A replica renames whatever it has under the old name. Only one that has nothing gets the whole file. */
    record Rename(String name, String oldName) implements Change {
        @Override
        public boolean replay(Transfer transfer) throws IOException {
            if (!transfer.source.has(name) || transfer.replica.has(name)) {
                return false;
            }
            if (!transfer.replica.has(oldName)) {
                return transfer.copyWhole(name);
            }
            Files.move(transfer.replica.path(oldName), transfer.replica.prepare(name));
            return false;
        }
    }

    /** It is skipped if the source has a file of that name again. */
    record Delete(String name) implements Change {
        @Override
        public boolean replay(Transfer transfer) throws IOException {
            return !transfer.source.has(name) && Files.deleteIfExists(transfer.replica.path(name));
        }
    }
}
