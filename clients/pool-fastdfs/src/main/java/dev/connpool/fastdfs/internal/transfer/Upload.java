package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.ProgressListener;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.UploadOptions;
import dev.connpool.fastdfs.internal.library.StorageCommands;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.ContentGuard;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Cluster;
import dev.connpool.fastdfs.internal.routing.Copies;
import dev.connpool.fastdfs.internal.routing.Ownership;
import dev.connpool.fastdfs.internal.routing.UpdatePlan;
import dev.connpool.fastdfs.internal.routing.UploadPlan;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One upload: the content, its check and its metadata, on one connection. Whatever a failure leaves is deleted.
 *
 * <p>Content that the {@link ContentGuard} stops goes in pieces into an appender file, which is then renamed as an
 * ordinary one. A stream cannot start again, so it is first stored masked, and the pieces come from there. No command
 * turns a file into a slave on all storages, so there each copy is renamed in turn. A link would be simpler, but on 6.16.1 a
 * replica that receives one stops passing on its own changes for good.
 */
public final class Upload {
    private static final System.Logger LOG = System.getLogger(FastDfsClient.class.getName());
    private static final int READ_BACK = 1024 * 1024;

    private final Cluster cluster;
    private final OperationContext call;
    private final ContentSource content;
    private final UploadOptions options;
    private final String extension;
    private final byte[] metadata;
    private final List<Stored> unfinished = new ArrayList<>(1);
    private @Nullable Payload payload;
    private Checksum checksum = Checksum.NONE;
    private boolean mayBeStored;
    private @Nullable ServerAddress lostReplyOf;

    Upload(Cluster cluster, OperationContext call, ContentSource content, UploadOptions options, Charset charset) {
        this.cluster = cluster;
        this.call = call;
        this.content = content;
        this.options = options;
        this.extension = content.extension(options);
        this.metadata = Metadata.encode(options.metadata(), charset);
    }

    private record Stored(FileId id, ServerAddress server) {}

    public FileId upload(boolean appender) {
        try (Payload bytes = content.open(call, cluster.spool)) {
            payload = bytes;
            UploadPlan plan = new UploadPlan(cluster, call, options.group().orElse(null), this);
            return undoing(() -> {
                FileId id =
                        plan.run(connection -> store(connection, plan.current().storePath(), bytes, appender));
                if (lostReplyOf != null) {
                    LOG.log(
                            Level.WARNING,
                            "An upload was stored as {0} on a later try. {1} did not answer an earlier one, and may "
                                    + "have kept a copy whose id nobody has",
                            id,
                            lostReplyOf);
                }
                return appender || id.kind() != FileId.Kind.APPENDER ? id : makeOrdinary(id, bytes.size());
            });
        }
    }

    public FileId uploadSlave(FileId master, String prefix) {
        FileId slave = master.slave(prefix, extension);
        if (FileId.parse(slave.toString()).kind() != FileId.Kind.SLAVE) {
            throw call.badRequest(
                    "the name of the slave " + slave + " cannot be told from a master's: use a longer prefix");
        }
        if (!options.group().orElse(master.group()).equals(master.group())) {
            throw call.badRequest("the slave " + slave + " cannot be in the group "
                    + options.group().get());
        }
        try (Payload bytes = content.openRepeatable(call, cluster.spool)) {
            payload = bytes;
            UpdatePlan plan = new UpdatePlan(cluster, call, master, UpdatePlan.Change.SLAVE, unfinished::isEmpty);
            return undoing(() -> {
                FileId id = plan.apply(connection -> storeSlave(connection, master, prefix, bytes));
                return id.equals(slave) ? id : makeSlave(id, slave);
            });
        }
    }

    /** The size of the content, once it is stored. */
    public long size() {
        return payload == null ? 0 : payload.size();
    }

    /** The CRC of a slave's content, once it is stored. */
    public int crc() {
        return checksum.standard();
    }

    public boolean canSend() {
        return payload != null && payload.canSend();
    }

    /** Whether a storage got a whole file and did not answer. */
    public boolean mayBeStored() {
        return mayBeStored;
    }

    public void undoBeforeRetry() {
        for (FileId left : undoAll()) {
            LOG.log(Level.WARNING, "An upload failed, and its file {0} could not be deleted", left);
            mayBeStored = true;
        }
    }

    private FileId store(FastDfsConnection connection, int storePath, Payload bytes, boolean appender)
            throws IOException {
        bytes.prepare(connection);
        try {
            FileId id = storeContent(connection, storePath, bytes, appender);
            if (id.kind() == FileId.Kind.ORDINARY) {
                cluster.verifier.confirmUpload(connection, id, bytes.size(), checksum);
            }
            return finish(connection, id);
        } catch (IOException e) {
            if (unfinished.isEmpty() && connection.isUnanswered(false)) {
                mayBeStored = true;
                lostReplyOf = connection.address();
            }
            throw e;
        }
    }

    private FileId storeContent(FastDfsConnection connection, int storePath, Payload bytes, boolean appender)
            throws IOException {
        Deque<Long> masked = new ArrayDeque<>(0);
        StorageCommands.Sender body = new PayloadSender(cluster, call, connection, bytes)
                .whole(newChecksum(appender), bytes.isRepeatable() ? null : masked::add);
        FileId id;
        try {
            id = begun(connection, connection.storage().upload(appender, storePath, extension, bytes.size(), body));
        } catch (ContentGuard.LooksLikeRequest stopped) {
            return storeInPieces(connection, storePath, bytes, newChecksum(appender));
        }
        if (masked.isEmpty()) {
            return id;
        }
        Payload original = unmasked(connection, id, bytes.size(), masked);
        FileId whole = storeInPieces(connection, storePath, original, Checksum.NONE);
        connection.storage().delete(id);
        unfinished.remove(0);
        return whole;
    }

    private FileId storeSlave(FastDfsConnection connection, FileId master, String prefix, Payload bytes)
            throws IOException {
        checksum = Checksum.create(false);
        StorageCommands.Sender body = new PayloadSender(cluster, call, connection, bytes).whole(checksum, null);
        try {
            FileId slave = connection.storage().uploadSlave(master, prefix, extension, bytes.size(), body);
            return finish(connection, begun(connection, slave));
        } catch (ContentGuard.LooksLikeRequest stopped) {
            // The storage has judged the stopped request, and so has the master and not yet the slave.
            checksum = Checksum.create(false);
            return storeInPieces(connection, FileNames.storePath(master), bytes, checksum);
        }
    }

    private FileId makeSlave(FileId appender, FileId slave) {
        if (!cluster.canRegenerate(call, slave.group())) {
            throw call.badRequest(
                    "the content has a FastDFS request where the storage's buffer ends, and storing such a "
                            + "slave needs FastDFS 6.02 or newer: store it with upload");
        }
        Ownership ownership = cluster.owners.current(call, appender);
        Copies copies = new Copies(cluster, call, ownership, appender).patiently();
        copies.awaitSameContent("the content can be stored as a slave only by renaming every copy");
        // The source comes first, or it could send the file again to a replica that has renamed it.
        for (StorageInfo storage : ownership.membersOwnerFirst()) {
            Optional<FileId> renamed = copies.ask(storage, connection -> {
                // If this fails, only a storage that still has the old name can delete it.
                begun(connection, appender);
                connection.storage().renameCopy(appender, slave);
                return begun(connection, slave);
            });
            if (renamed.isEmpty()) {
                throw call.unavailable("the copy to rename has gone", null);
            }
        }
        if (metadata.length > 0) {
            new Updates(cluster).setMetadata(call, slave, metadata, false);
        }
        return slave;
    }

    private FileId storeInPieces(FastDfsConnection connection, int storePath, Payload bytes, Checksum sum)
            throws IOException {
        new PayloadSender(cluster, call, connection, bytes).inPieces(sum, (offset, size, body) -> {
            if (offset == 0) {
                begun(connection, connection.storage().upload(true, storePath, extension, size, body));
            } else {
                // Unlike appends, modifies may reach a replica in any order.
                connection.storage().modify(latest().id(), offset, size, body);
            }
        });
        return latest().id();
    }

    /** The true content of a file that was stored with the bytes at these offsets masked. */
    private static Payload unmasked(FastDfsConnection connection, FileId id, long size, Deque<Long> masked) {
        Payload.Writer writer = body -> {
            for (long start = 0; start < size; start += READ_BACK) {
                int length = (int) Math.min(READ_BACK, size - start);
                long from = start;
                ByteBuffer range = ByteBuffer.wrap(
                        body.onNetwork(() -> connection.storage().range(id, from, length)));
                while (!masked.isEmpty() && masked.getFirst() < start + length) {
                    ContentGuard.flip(range, (int) (masked.removeFirst() - start));
                }
                body.write(range.array());
            }
        };
        return new Payload(size, false, writer, ProgressListener.NONE);
    }

    /** The file stays an appender where the group is too old to rename it, or cannot do so safely now. */
    private FileId makeOrdinary(FileId appender, long size) {
        if (!cluster.canRegenerate(call, appender.group())) {
            return appender;
        }
        ServerAddress server = latest().server();
        FileId id;
        try {
            id = new Updates(cluster).rename(call, appender);
        } catch (FastDfsException.Unavailable notRenamed) {
            return appender;
        }
        unfinished.set(0, new Stored(id, server));
        try {
            return cluster.connections.runIdempotent(server, connection -> {
                cluster.verifier.confirm(connection, id, size, checksum);
                return id;
            });
        } catch (IOException e) {
            throw call.typed(e, OperationContext.describe(e));
        }
    }

    private Checksum newChecksum(boolean appender) {
        checksum = appender ? Checksum.NONE : cluster.verifier.start();
        return checksum;
    }

    private FileId begun(FastDfsConnection connection, FileId id) {
        unfinished.add(new Stored(id, connection.address()));
        return id;
    }

    private Stored latest() {
        return unfinished.get(unfinished.size() - 1);
    }

    private FileId finish(FastDfsConnection connection, FileId id) throws IOException {
        if (metadata.length > 0) {
            connection.storage().setMetadata(id, metadata, false);
        }
        // With check_file_duplicate, a storage names every later upload on the connection after this slave.
        if (id.kind() == FileId.Kind.SLAVE && cluster.verifier.mayCheckDuplicates(id.group())) {
            connection.retire();
        }
        return id;
    }

    private FileId undoing(Supplier<FileId> upload) {
        try {
            return upload.get();
        } catch (RuntimeException e) {
            List<FileId> left = undoAll();
            if (!left.isEmpty()) {
                throw call.outcomeUnknown("the unfinished file " + left.get(0) + " could not be deleted", e);
            }
            throw e;
        } catch (Error e) {
            undoBeforeRetry();
            throw e;
        }
    }

    /** Returns the files that could not be deleted. */
    private List<FileId> undoAll() {
        List<FileId> left = unfinished.stream()
                .filter(stored -> !undo(stored))
                .map(Stored::id)
                .toList();
        unfinished.clear();
        return left;
    }

    private boolean undo(Stored stored) {
        // An interrupted upload cleans up too.
        boolean interrupted = Thread.interrupted();
        try {
            return cluster.connections.runIdempotent(stored.server(), connection -> {
                connection.useShortTimeout().storage().delete(stored.id());
                return true;
            });
        } catch (IOException | RuntimeException e) {
            return ErrorStatusException.is(e, ErrorStatusException.NOT_FOUND);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
