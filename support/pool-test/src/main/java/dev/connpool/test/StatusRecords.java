package dev.connpool.test;

import java.io.File;
import java.util.List;

/** A tracker's monitoring replies, in the layout of FastDFS 6.16.1. */
final class StatusRecords {
    private static final int READABLE = 4;
    private static final int WRITABLE = 2;
    private static final int ID_BYTES = 16;
    private static final int VERSION_BYTES = 8;
    private static final int SUBDIRECTORIES = 256;
    private static final int UPLOAD_PRIORITY = 10;
    private static final int COUNTERS = 38;
    private static final long MEGABYTE = 1024 * 1024;

    private StatusRecords() {}

    /** 113 bytes for each group. */
    static Body ofGroups(List<KnownGroup> groups) {
        Body body = new Body();
        for (KnownGroup known : groups) {
            List<EmbeddedStorage.Listing> listings = known.listings();
            body.text(known.group().name, Exchange.GROUP_BYTES + 1);
            space(body, known.group(), !known.hasSpace())
                    .int64(0) // free in trunk files
                    .int64(listings.size())
                    .int64(listings.isEmpty() ? 0 : listings.get(0).address().getPort())
                    .int64(known.active().size())
                    .int64(known.writable().size())
                    .int64(0) // current write server
                    .int64(1) // store paths
                    .int64(SUBDIRECTORIES)
                    .int64(0); // current trunk file
        }
        return body;
    }

    /** 487 bytes for each storage, or 517 with wide addresses. */
    static Body ofStorages(Group group, List<EmbeddedStorage.Listing> listings) {
        Body body = new Body();
        for (EmbeddedStorage.Listing listing : listings) {
            EmbeddedStorage storage = listing.storage();
            body.int8(listing.status().code)
                    .int8(storage.isWritable() ? READABLE | WRITABLE : READABLE)
                    .text(Integer.toString(listing.id()), ID_BYTES)
                    .text(listing.address().getHostString(), storage.settings.addressBytes())
                    .text("", ID_BYTES) // the storage it was first filled from
                    .text(storage.version(), VERSION_BYTES)
                    .int64(storage.joined())
                    .int64(storage.isRunning() ? storage.started() : 0);
            space(body, group, storage.isFull())
                    .int64(UPLOAD_PRIORITY)
                    .int64(1) // store paths
                    .int64(SUBDIRECTORIES)
                    .int64(0) // current store path
                    .int64(listing.address().getPort())
                    .int32(storage.peakConnections()) // allocated
                    .int32(storage.openConnections())
                    .int32(storage.peakConnections())
                    .bytes(new byte[COUNTERS * Long.BYTES]);
            timestamps(body, group, listing).int8(0); // not the trunk server
        }
        return body;
    }

    /** Adds the times of the last change made here, the last one received, the sync position and the last heartbeat. */
    private static Body timestamps(Body body, Group group, EmbeddedStorage.Listing listing) {
        if (listing.status() == StorageStatus.IP_CHANGED || listing.status() == StorageStatus.DELETED) {
            return body.bytes(new byte[4 * Long.BYTES]);
        }
        Replica replica = listing.storage().replica;
        synchronized (group) {
            return body.int64(replica.lastSourceUpdate)
                    .int64(replica.beforeBacklog(replica.lastSyncUpdate))
                    .int64(replica.beforeBacklog(replica.lastSyncedTimestamp))
                    .int64(listing.storage().lastHeartbeat());
        }
    }

    /** Adds total, free and reserved megabytes. */
    private static Body space(Body body, Group group, boolean full) {
        File disk = group.folder.root.toFile();
        return body.int64(disk.getTotalSpace() / MEGABYTE)
                .int64(full ? 0 : disk.getUsableSpace() / MEGABYTE)
                .int64(0);
    }
}
