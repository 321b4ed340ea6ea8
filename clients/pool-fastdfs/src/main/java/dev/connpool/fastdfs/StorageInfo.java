package dev.connpool.fastdfs;

import dev.connpool.core.ServerAddress;
import java.time.Instant;

/**
 * A storage, as a tracker sees it.
 *
 * <p>A fake may implement this. Methods that later releases add will have defaults.
 */
public interface StorageInfo {

    /** Its storage id, or its IP address in a cluster without ids. */
    String id();

    /** The address that the tracker gives, before {@code address-map}. */
    ServerAddress address();

    /** Only an active storage is handed out. */
    Status status();

    /** Its FastDFS version. */
    String version();

    /** Its capacity, in whole mebibytes. */
    long totalBytes();

    /** Its free space, including the reserve. */
    long freeBytes();

    /** False if it is marked write-only. */
    boolean readable();

    /** False if it is marked read-only. */
    boolean writable();

    /** It has the files that the other active storages stored before this time. */
    Instant syncedUntil();

    /** When a client last changed something on it, as of its last heartbeat. The epoch if none has. */
    Instant lastChange();

    /** When it last received a change from another storage, as of its last heartbeat. The epoch if it never has. */
    Instant lastReceived();

    /** When it last reported to the tracker, by the tracker's clock. */
    Instant lastHeartbeat();

    /** When it first started with its present data folder, by its own clock. */
    Instant joined();

    /** When it last started, by its own clock. The epoch if it is down. */
    default Instant started() {
        return Instant.EPOCH;
    }

    /** Whether it allocates the space in its group's trunk files. */
    boolean trunkServer();

    /** Whether the entry only records that a storage was removed, or once had this address. */
    default boolean hasLeft() {
        return status() == Status.DELETED || status() == Status.IP_CHANGED;
    }

    /** The states that a tracker reports, under the server's own names. */
    enum Status {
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
