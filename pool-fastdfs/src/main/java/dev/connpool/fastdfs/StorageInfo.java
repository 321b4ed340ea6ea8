package dev.connpool.fastdfs;

import dev.connpool.core.ServerAddress;
import java.time.Instant;

/**
 * A storage, as a tracker sees it.
 *
 * @param id its storage id, or its IP address in a cluster without ids
 * @param address the address that the tracker gives, before {@code address-map}
 * @param status only an active storage is handed out
 * @param version its FastDFS version
 * @param totalBytes its capacity, in whole mebibytes
 * @param freeBytes its free space, including the reserve
 * @param readable false if it is marked write-only
 * @param writable false if it is marked read-only
 * @param syncedUntil it has the files that the other active storages stored before this time
 * @param joined when it first started with its present data folder, by its own clock
 * @param trunkServer whether it allocates the space in its group's trunk files
 */
public record StorageInfo(
        String id,
        ServerAddress address,
        Status status,
        String version,
        long totalBytes,
        long freeBytes,
        boolean readable,
        boolean writable,
        Instant syncedUntil,
        Instant joined,
        boolean trunkServer) {

    /** Whether the entry only records that a storage was removed, or once had this address. */
    public boolean hasLeft() {
        return status == Status.DELETED || status == Status.IP_CHANGED;
    }

    /** The states that a tracker reports, under the server's own names. */
    public enum Status {
        /** Has joined, and has not yet been told where to copy from. */
        INIT,
        /** Waits to copy the group's files. */
        WAIT_SYNC,
        /** Copies the group's files. */
        SYNCING,
        /** Has moved to another address. */
        IP_CHANGED,
        /** Was removed from the group. */
        DELETED,
        /** Does not report to the tracker. */
        OFFLINE,
        /** Reports to the tracker, and is about to serve. */
        ONLINE,
        /** Serves clients. */
        ACTIVE,
        /** Restores a lost disk. */
        RECOVERY,
        /** A state that this client does not know. */
        UNKNOWN
    }
}
