package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.UploadOptions;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Cluster;
import dev.connpool.fastdfs.internal.routing.Copies;
import dev.connpool.fastdfs.internal.routing.Evidence;
import dev.connpool.fastdfs.internal.routing.Evidence.Bytes;
import dev.connpool.fastdfs.internal.routing.OwnChanges;
import dev.connpool.fastdfs.internal.routing.OwnChanges.Part;
import dev.connpool.fastdfs.internal.routing.Ownership;
import dev.connpool.fastdfs.internal.routing.UpdatePlan;
import dev.connpool.fastdfs.internal.routing.UpdatePlan.Change;
import java.io.IOException;
import java.nio.charset.Charset;

/** Every write, with the record that lets this client read it back. */
public final class Updates {
    private final Cluster cluster;
    private final OwnChanges ownChanges;

    public Updates(Cluster cluster) {
        this.cluster = cluster;
        this.ownChanges = cluster.ownChanges;
    }

    public FileId upload(
            OperationContext call, ContentSource content, UploadOptions options, Charset charset, boolean appender) {
        Upload file = new Upload(cluster, call, content, options, charset);
        FileId id = file.upload(appender);
        if (id.kind() == FileId.Kind.APPENDER) {
            ownChanges.record(id, Part.CONTENT, Ownership.ORIGINAL, Bytes.ofSize(file.size()));
        }
        if (!options.metadata().isEmpty()) {
            recordMetadata(id, Ownership.ORIGINAL, Metadata.encode(options.metadata(), charset));
        }
        return id;
    }

    public FileId uploadSlave(
            OperationContext call,
            FileId master,
            String prefix,
            ContentSource content,
            UploadOptions options,
            Charset charset) {
        Upload file = new Upload(cluster, call, content, options, charset);
        FileId slave = master.slave(prefix, content.extension(options));
        return cluster.locks.holding(call, slave, () -> {
            Ownership ownership = cluster.owners.of(call, master);
            StorageInfo owner = ownership.ownerForChange(call, false);
            if (ownership.hasReplicas() || !ownership.isOriginal()) {
                awaitNameIsFree(call, ownership, owner, slave);
            }
            file.uploadSlave(master, prefix);
            String storage = ownership.identity(owner);
            ownChanges.record(slave, Part.CONTENT, storage, Bytes.ofContent(file.size(), file.crc()));
            recordMetadata(slave, storage, Metadata.encode(options.metadata(), charset));
            return slave;
        });
    }

    public void delete(OperationContext call, FileId id) {
        apply(call, id, Change.DELETE, (plan, connection) -> {
            try {
                connection.storage().delete(id);
            } catch (ErrorStatusException refusal) {
                if (refusal.status != ErrorStatusException.NOT_FOUND || !plan.isRepeat()) {
                    throw refusal;
                }
            }
            ownChanges.record(id, Part.CONTENT, plan.storage(), new Evidence.Absence());
        });
    }

    public void setMetadata(OperationContext call, FileId id, byte[] encoded, boolean merge) {
        apply(call, id, Change.METADATA, (plan, connection) -> {
            connection.storage().setMetadata(id, encoded, merge);
            if (plan.hasReplicas() && encoded.length > 0) {
                // Metadata that follows a clearing is passed on as a new file, which a replica discards if it still
                // has one of that size. A second write is passed on as an update, which it always takes.
                connection.storage().setMetadata(id, encoded, merge);
            }
            if (!merge) {
                recordMetadata(id, plan.storage(), encoded);
            } else if (plan.hasReplicas()) {
                recordMetadata(id, plan.storage(), connection.storage().metadata(id));
            } else {
                ownChanges.record(id, Part.METADATA, plan.storage(), new Evidence.None());
            }
        });
    }

    public void append(OperationContext call, FileId id, ContentSource content) {
        try (Payload payload = content.openRepeatable(call, cluster.spool)) {
            apply(call, id, Change.APPEND, (plan, connection) -> {
                int crc = new PayloadSender(cluster, call, connection, payload).append(id, plan);
                ownChanges.update(id, Part.CONTENT, plan.storage(), old -> Bytes.appended(old, payload.size(), crc));
            });
        }
    }

    public void modify(OperationContext call, FileId id, long offset, ContentSource content) {
        checkPosition(call, "offset", offset);
        try (Payload payload = content.openRepeatable(call, cluster.spool)) {
            apply(call, id, Change.MODIFY, (plan, connection) -> {
                try {
                    int crc = new PayloadSender(cluster, call, connection, payload).modify(id, offset);
                    ownChanges.update(
                            id, Part.CONTENT, plan.storage(), old -> Bytes.modified(old, offset, payload.size(), crc));
                } catch (ErrorStatusException refusal) {
                    if (refusal.status == ErrorStatusException.INVALID) {
                        throw call.badRequest("the offset " + offset + " must not be past the end of the file");
                    }
                    throw refusal;
                }
            });
        }
    }

    public void truncate(OperationContext call, FileId id, long size) {
        checkPosition(call, "size", size);
        Evidence truncation = new Evidence.Truncation(size);
        cluster.locks.holding(call, id, () -> {
            UpdatePlan done = apply(call, id, Change.TRUNCATE, (plan, connection) -> {
                connection.storage().truncate(id, size);
                ownChanges.record(id, Part.CONTENT, plan.storage(), truncation);
            });
            // A replica never gets a write that another client made just before, if it ends past the new size.
            if (done.hasReplicas() && !done.copies().awaitResize()) {
                throw call.outcomeUnknown(
                        "it was applied, but not every replica has followed. They may be behind, or another client "
                                + "wrote to the file at the same moment: see checkReplicas",
                        null);
            }
            ownChanges.record(id, Part.CONTENT, done.storage(), Bytes.ofSize(size));
            return true;
        });
    }

    public FileId regenerate(OperationContext call, FileId id) {
        return cluster.locks.holding(call, id, () -> new Regeneration(cluster, call, id).run());
    }

    /** Has the storages rename an appender file in place. Nothing has changed if it is {@code Unavailable}. */
    FileId rename(OperationContext call, FileId id) {
        return new Regeneration(cluster, call, id).rename();
    }

    /**
     * If a slave is stored again before its delete is passed on, the delete is skipped, and a replica keeps the old
     * content when the size is the same. A replica that cannot be asked matters only if there is reason for doubt.
     */
    private void awaitNameIsFree(OperationContext call, Ownership ownership, StorageInfo owner, FileId slave) {
        OwnChanges.Change last = ownChanges.find(slave, Part.CONTENT);
        boolean needsAll = !ownership.isOriginal() || (last != null && last.isDelete() && ownChanges.isRecent(last));
        if (needsAll) {
            ownership.requireComplete(call);
        }
        Copies copies = new Copies(cluster, call, ownership, slave);
        if (last != null
                && last.isDelete()
                && ownChanges.isRecent(last)
                && !ownership.identity(owner).equals(last.storage())) {
            // The owner may lack this client's delete, and would then refuse the name as a duplicate.
            copies.require(
                    "the storage that took this client's delete of that name is gone",
                    () -> ownership.members().stream().noneMatch(copies::isOn));
            return;
        }
        // If the owner has the name, the upload itself is refused as a duplicate.
        copies.require(
                "a replica still has an earlier slave of this name",
                () -> ownership.members().stream()
                                .filter(storage -> !storage.equals(owner))
                                .noneMatch(storage -> needsAll ? copies.isOn(storage) : copies.isSeenOn(storage))
                        || copies.isOn(owner));
    }

    private void recordMetadata(FileId id, String storage, byte[] encoded) {
        ownChanges.record(id, Part.METADATA, storage, new Evidence.MetadataDigest(Copies.digest(encoded)));
    }

    private UpdatePlan apply(OperationContext call, FileId id, Change change, Command command) {
        UpdatePlan plan = new UpdatePlan(cluster, call, id, change, () -> true);
        return cluster.locks.holding(
                call,
                id,
                () -> plan.apply(connection -> {
                    command.run(plan, connection);
                    return plan;
                }));
    }

    private static void checkPosition(OperationContext call, String what, long value) {
        if (value < 0 || value > Payload.MAX_SIZE) {
            throw call.badRequest("the " + what + " " + value + " must be from 0 to 64 PiB");
        }
    }

    private interface Command {
        void run(UpdatePlan plan, FastDfsConnection connection) throws IOException;
    }
}
