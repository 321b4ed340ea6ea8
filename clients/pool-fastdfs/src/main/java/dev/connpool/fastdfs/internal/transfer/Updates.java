package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.UploadOptions;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Copies;
import dev.connpool.fastdfs.internal.routing.FileLocks;
import dev.connpool.fastdfs.internal.routing.Member;
import dev.connpool.fastdfs.internal.routing.Ownership;
import dev.connpool.fastdfs.internal.routing.RecentChanges;
import dev.connpool.fastdfs.internal.routing.RecentChanges.Effect;
import dev.connpool.fastdfs.internal.routing.Router;
import dev.connpool.fastdfs.internal.routing.UpdatePlan;
import dev.connpool.fastdfs.internal.routing.UpdatePlan.Kind;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;

/** Every write, with the record that lets this client read it back. */
public final class Updates {
    private final Router router;
    private final RecentChanges recent;
    private final FileLocks locks;
    private final Verifier verifier;
    private final Spool spool;

    public Updates(Router router, RecentChanges recent, FileLocks locks, Verifier verifier, Spool spool) {
        this.router = router;
        this.recent = recent;
        this.locks = locks;
        this.verifier = verifier;
        this.spool = spool;
    }

    public FileId upload(
            OperationContext call, ContentSource content, UploadOptions options, Charset charset, boolean appender) {
        byte[] metadata = Metadata.encode(options.metadata(), charset);
        try (Payload payload = content.open(call, spool)) {
            FileId id = new Upload(this, router, verifier, call, payload, content.extension(options), metadata)
                    .asFile(options.group().orElse(null), appender);
            if (metadata.length > 0) {
                recent.uploaded(id, metadata);
            }
            return id;
        }
    }

    public FileId uploadSlave(
            OperationContext call,
            FileId master,
            String prefix,
            ContentSource content,
            UploadOptions options,
            Charset charset) {
        byte[] metadata = Metadata.encode(options.metadata(), charset);
        String extension = content.extension(options);
        FileId slave = master.slave(prefix, extension);
        if (FileNames.kind(slave.path()) != FileId.Kind.SLAVE) {
            throw call.badRequest(
                    "the name of the slave " + slave + " cannot be told from a master's: use a longer prefix");
        }
        if (!options.group().orElse(master.group()).equals(master.group())) {
            throw call.badRequest("the slave " + slave + " cannot be in the group "
                    + options.group().get());
        }
        return locks.holding(call, slave, () -> {
            awaitNameIsFree(call, router.ownerOf(call, master), slave);
            try (Payload payload = content.openRepeatable(call, spool)) {
                UpdatePlan plan = router.update(call, master, Kind.SLAVE);
                new Upload(this, router, verifier, call, payload, extension, metadata).asSlave(plan, master, prefix);
                // No replica has an earlier slave of this name, so any that has one has this.
                recent.forgetContent(slave);
                plan.record(slave, Effect.SET_METADATA, Metadata.digest(metadata));
                return slave;
            }
        });
    }

    public void delete(OperationContext call, FileId id) {
        apply(call, id, Kind.DELETE, (plan, connection) -> {
            try {
                connection.storage().delete(id);
            } catch (ErrorStatusException refusal) {
                if (refusal.status != ErrorStatusException.NOT_FOUND || !plan.isRepeat()) {
                    throw refusal;
                }
            }
            plan.record(id, Effect.DELETED, 0);
        });
    }

    public void setMetadata(OperationContext call, FileId id, byte[] encoded, boolean merge) {
        apply(call, id, Kind.METADATA, (plan, connection) -> {
            connection.storage().setMetadata(id, encoded, merge);
            if (plan.ownership().hasReplicas()) {
                if (encoded.length > 0) {
                    // Metadata that follows a clearing is passed on as a new file, which a replica discards if it still
                    // has one of that size. A second write is passed on as an update, which it always takes.
                    connection.storage().setMetadata(id, encoded, merge);
                }
                plan.record(
                        id,
                        Effect.SET_METADATA,
                        Metadata.digest(merge ? connection.storage().metadata(id) : encoded));
            }
        });
    }

    public void append(OperationContext call, FileId id, ContentSource content) {
        try (Payload payload = content.openRepeatable(call, spool)) {
            UpdatePlan plan = router.update(call, id, Kind.APPEND);
            locks.holding(call, id, () -> {
                Append append = new Append(plan, id, payload.size(), leastSize(id), it -> sender(call, it, payload));
                return plan.run(append::attempt);
            });
        }
    }

    public void modify(OperationContext call, FileId id, long offset, ContentSource content) {
        checkPosition(call, "offset", offset);
        try (Payload payload = content.openRepeatable(call, spool)) {
            apply(call, id, Kind.MODIFY, (plan, connection) -> {
                try {
                    sender(call, connection, payload).modify(id, offset);
                } catch (ErrorStatusException refusal) {
                    if (refusal.status == ErrorStatusException.INVALID) {
                        throw call.badRequest("the offset " + offset + " must not be past the end of the file");
                    }
                    throw refusal;
                }
                plan.record(id, Effect.MODIFIED, Math.max(leastSize(id), offset + payload.size()));
            });
        }
    }

    public void truncate(OperationContext call, FileId id, long size) {
        checkPosition(call, "size", size);
        locks.holding(call, id, () -> {
            Ownership ownership = apply(call, id, Kind.TRUNCATE, (plan, connection) -> {
                connection.storage().truncate(id, size);
                plan.record(id, Effect.TRUNCATED, size);
            });
            // A replica never gets a write that another client made just before, if it ends past the new size.
            if (ownership.hasReplicas() && !router.copies(call, ownership, id).awaitResize()) {
                throw call.outcomeUnknown(
                        "it was applied, but not every replica has followed. They may be behind, or another client "
                                + "wrote to the file at the same moment: see checkReplicas",
                        null);
            }
            recent.forgetContent(id);
            return true;
        });
    }

    public FileId regenerate(OperationContext call, FileId id) {
        return locks.holding(call, id, () -> regeneration(call, id).run());
    }

    Regeneration regeneration(OperationContext call, FileId id) {
        return new Regeneration(this, router, verifier, call, id);
    }

    /**
     * If a slave is stored again before its delete is passed on, the delete is skipped, and a replica keeps the old
     * content when the size is the same. A replica that cannot be asked matters only if there is reason for doubt.
     */
    private void awaitNameIsFree(OperationContext call, Ownership ownership, FileId slave) {
        Member owner = ownership.ownerForChange(call, false);
        if (!ownership.hasReplicas()) {
            return;
        }
        RecentChanges.Change ownDelete = recent.deleteOf(slave);
        boolean needsAll = ownDelete != null || ownership.sourceHasMoved();
        if (needsAll) {
            ownership.requireComplete(call);
        }
        // An owner that has yet to get this client's delete would refuse the name as a duplicate, but it is none.
        boolean ownerLags = ownDelete != null && !ownDelete.hasReached(owner, ownership);
        List<Member> asked = ownership.members().stream()
                .filter(it -> ownerLags || !it.equals(owner))
                .toList();
        Copies copies = router.copies(call, ownership, slave);
        copies.require(
                "a replica still has an earlier slave of this name",
                () -> copies.holders(asked, needsAll).isEmpty()
                        || (!ownerLags && !copies.holders(List.of(owner), true).isEmpty()));
    }

    private long leastSize(FileId id) {
        RecentChanges.Change last = recent.ofContent(id);
        return last == null ? 0 : last.value();
    }

    private PayloadSender sender(OperationContext call, FastDfsConnection connection, Payload payload) {
        return new PayloadSender(call, connection, payload, router.usesTrunkFiles());
    }

    private Ownership apply(OperationContext call, FileId id, Kind kind, Command command) {
        UpdatePlan plan = router.update(call, id, kind);
        return locks.holding(
                call,
                id,
                () -> plan.apply(loan -> {
                    command.run(plan, loan.connection());
                    return plan.ownership();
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
