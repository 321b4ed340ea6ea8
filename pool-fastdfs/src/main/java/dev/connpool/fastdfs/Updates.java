package dev.connpool.fastdfs;

import dev.connpool.fastdfs.UpdatePlan.Change;
import java.io.IOException;

/** The changes to existing files. */
final class Updates {
    private final Cluster cluster;

    Updates(Cluster cluster) {
        this.cluster = cluster;
    }

    void delete(Call call, FileId id) {
        UpdatePlan plan = plan(call, id, Change.DELETE);
        apply(plan, wire -> {
            try {
                wire.storage().delete(id);
            } catch (Refusal refusal) {
                if (refusal.status != Refusal.NOT_FOUND || !plan.mayBeApplied()) {
                    throw refusal;
                }
            }
        });
        cluster.readRoutes.deleted(id);
    }

    void setMetadata(Call call, FileId id, byte[] encoded, boolean merge) {
        apply(plan(call, id, Change.METADATA), wire -> wire.storage().setMetadata(id, encoded, merge));
    }

    void append(Call call, FileId id, Content content) {
        try (Payload payload = content.openRepeatable(call, cluster.spool)) {
            apply(plan(call, id, Change.APPEND), wire -> new Transfer(cluster, call, wire, payload).append(id));
        }
    }

    void modify(Call call, FileId id, long offset, Content content) {
        checkPosition(call, "offset", offset);
        try (Payload payload = content.openRepeatable(call, cluster.spool)) {
            apply(plan(call, id, Change.MODIFY), wire -> {
                try {
                    new Transfer(cluster, call, wire, payload).modify(id, offset);
                } catch (Refusal refusal) {
                    if (refusal.status == Refusal.INVALID) {
                        throw call.badRequest("the offset " + offset + " must not be past the end of the file");
                    }
                    throw refusal;
                }
            });
        }
    }

    void truncate(Call call, FileId id, long size) {
        checkPosition(call, "size", size);
        apply(plan(call, id, Change.TRUNCATE), wire -> wire.storage().truncate(id, size));
    }

    FileId regenerate(Call call, FileId id) {
        return rename(call, id);
    }

    /** Has the storages rename an appender file in place. */
    FileId rename(Call call, FileId id) {
        if (!cluster.canRegenerate(call, id.group())) {
            throw call.badRequest("it needs FastDFS 6.02 or newer on every storage of the group");
        }
        // A storage renames the file but not its metadata.
        byte[] metadata =
                ReadPlan.forState(cluster, call, id).run(wire -> wire.storage().metadata(id));
        if (metadata.length > Metadata.MAX_REQUEST) {
            throw call.badRequest("its metadata is over the limit of 255 KiB, and could not follow it");
        }
        FileId renamed =
                plan(call, id, Change.REGENERATE).apply(wire -> wire.storage().regenerate(id));
        try {
            if (metadata.length > 0) {
                setMetadata(call, renamed, metadata, false);
            }
            return renamed;
        } catch (RuntimeException e) {
            throw call.outcomeUnknown("the file is now " + renamed + ", but its metadata may not have followed", e);
        }
    }

    private UpdatePlan plan(Call call, FileId id, Change change) {
        return new UpdatePlan(cluster, call, id, change, () -> true);
    }

    private static void apply(UpdatePlan plan, Command command) {
        plan.apply(wire -> {
            command.run(wire);
            return true;
        });
    }

    private static void checkPosition(Call call, String what, long value) {
        if (value < 0 || value > Payload.MAX_SIZE) {
            throw call.badRequest("the " + what + " " + value + " must be from 0 to 64 PiB");
        }
    }

    private interface Command {
        void run(Wire wire) throws IOException;
    }
}
