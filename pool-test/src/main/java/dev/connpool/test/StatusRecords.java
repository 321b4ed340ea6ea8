package dev.connpool.test;

import java.io.File;
import java.time.Instant;
import java.util.List;

/** A tracker's monitoring replies, in the layout of FastDFS 6.16.1. */
final class StatusRecords {
    private static final String VERSION = "6.16.1";
    private static final int ACTIVE = 7;
    private static final int OFFLINE = 5;
    private static final int READABLE = 4;
    private static final int WRITABLE = 2;
    private static final int ID_BYTES = 16;
    private static final int VERSION_BYTES = 8;
    private static final int SUBDIRECTORIES = 256;
    private static final int UPLOAD_PRIORITY = 10;
    private static final int COUNTERS = 41;
    private static final long MEGABYTE = 1024 * 1024;

    private StatusRecords() {}

    /** 113 bytes for each group. */
    static Body ofGroups(List<Group> groups) {
        Body body = new Body();
        for (Group group : groups) {
            body.text(group.name, Exchange.GROUP_BYTES + 1);
            space(body, group, !group.running(EmbeddedStorage::isFull).isEmpty())
                    .int64(0) // free in trunk files
                    .int64(group.storages.size())
                    .int64(
                            group.storages.isEmpty()
                                    ? 0
                                    : group.storages.get(0).advertised().getPort())
                    .int64(group.running(storage -> true).size())
                    .int64(group.running(EmbeddedStorage::isWritable).size())
                    .int64(0) // current write server
                    .int64(1) // store paths
                    .int64(SUBDIRECTORIES)
                    .int64(0); // current trunk file
        }
        return body;
    }

    /** 487 bytes for each storage, or 517 with wide addresses. */
    static Body ofStorages(Group group, List<EmbeddedStorage> storages) {
        Body body = new Body();
        for (EmbeddedStorage storage : storages) {
            body.int8(storage.isRunning() ? ACTIVE : OFFLINE)
                    .int8(storage.isWritable() ? READABLE | WRITABLE : READABLE)
                    .text(Integer.toString(storage.id), ID_BYTES)
                    .text(storage.advertised().getHostString(), storage.addressBytes())
                    .text("", ID_BYTES) // the storage it was first filled from
                    .text(VERSION, VERSION_BYTES)
                    .int64(storage.joined.getEpochSecond())
                    .int64(storage.isRunning() ? storage.joined.getEpochSecond() : 0);
            space(body, group, storage.isFull())
                    .int64(UPLOAD_PRIORITY)
                    .int64(1) // store paths
                    .int64(SUBDIRECTORIES)
                    .int64(0) // current store path
                    .int64(storage.advertised().getPort())
                    .int32(storage.peakConnections()) // allocated
                    .int32(storage.openConnections())
                    .int32(storage.peakConnections())
                    .bytes(new byte[COUNTERS * Long.BYTES])
                    .int64(Instant.now().getEpochSecond()) // last heartbeat
                    .int8(0); // not the trunk server
        }
        return body;
    }

    /** Adds total, free and reserved megabytes. */
    private static Body space(Body body, Group group, boolean full) {
        File disk = group.folder.root.toFile();
        return body.int64(disk.getTotalSpace() / MEGABYTE)
                .int64(full ? 0 : disk.getUsableSpace() / MEGABYTE)
                .int64(0);
    }
}
