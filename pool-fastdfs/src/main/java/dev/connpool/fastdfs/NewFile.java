package dev.connpool.fastdfs;

import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One upload: the content, its check and its metadata, on one connection. Whatever a failure leaves is deleted.
 *
 * <p>Content that the {@link ContentGuard} stops goes in pieces into an appender file, which is then renamed as an
 * ordinary one. A stream cannot start again, so it is first stored masked, and the pieces come from there. No file can
 * be renamed as a slave, so there the request's head is made longer, which moves the content past the buffer's end.
 */
final class NewFile {
    private static final System.Logger LOG = System.getLogger(FastDfsClient.class.getName());
    private static final int READ_BACK = 1024 * 1024;

    private final Cluster cluster;
    private final Call call;
    private final Content content;
    private final UploadOptions options;
    private final String extension;
    private final byte[] metadata;
    private final List<Stored> unfinished = new ArrayList<>(1);
    private @Nullable Payload payload;
    private Checksum checksum = Checksum.NONE;
    private boolean mayBeStored;

    NewFile(Cluster cluster, Call call, Content content, UploadOptions options, Charset charset) {
        this.cluster = cluster;
        this.call = call;
        this.content = content;
        this.options = options;
        this.extension = content.extension(options);
        this.metadata = Metadata.encode(options.metadata, charset);
    }

    private record Stored(FileId id, ServerAddress server) {}

    FileId upload(boolean appender) {
        try (Payload bytes = content.open(call, cluster.spool)) {
            payload = bytes;
            UploadPlan plan = new UploadPlan(cluster, call, options.group, this);
            return undoing(() -> {
                FileId id = plan.run(wire -> store(wire, plan.current().storePath(), bytes, appender));
                return appender || id.kind() != FileId.Kind.APPENDER ? id : makeOrdinary(id, bytes.size());
            });
        }
    }

    FileId uploadSlave(FileId master, String prefix) {
        FileId slave = master.slave(prefix, extension);
        if (FileId.parse(slave.toString()).kind() != FileId.Kind.SLAVE) {
            throw call.badRequest(
                    "the name of the slave " + slave + " cannot be told from a master's: use a longer prefix");
        }
        if (options.group != null && !options.group.equals(master.group())) {
            throw call.badRequest("the slave " + slave + " cannot be in the group " + options.group);
        }
        try (Payload bytes = content.openRepeatable(call, cluster.spool)) {
            payload = bytes;
            UpdatePlan plan = new UpdatePlan(cluster, call, master, UpdatePlan.Change.SLAVE, unfinished::isEmpty);
            return undoing(() -> plan.apply(wire -> finish(wire, storeSlave(wire, master, prefix, bytes))));
        }
    }

    /** The size of the content, once it is stored. */
    long size() {
        return payload == null ? 0 : payload.size();
    }

    /** The CRC of a slave's content, once it is stored. */
    int crc() {
        return checksum.standard();
    }

    boolean canSend() {
        return payload != null && payload.canSend();
    }

    /** Whether a storage got a whole file and did not answer. */
    boolean mayBeStored() {
        return mayBeStored;
    }

    void undoBeforeRetry() {
        for (FileId left : undoAll()) {
            LOG.log(Level.WARNING, "An upload failed, and its file {0} could not be deleted", left);
            mayBeStored = true;
        }
    }

    private FileId store(Wire wire, int storePath, Payload bytes, boolean appender) throws IOException {
        bytes.prepare(wire);
        try {
            FileId id = storeContent(wire, storePath, bytes, appender);
            if (id.kind() == FileId.Kind.ORDINARY) {
                cluster.verifier.confirmUpload(wire, id, bytes.size(), checksum);
            }
            return finish(wire, id);
        } catch (IOException e) {
            mayBeStored |= unfinished.isEmpty() && wire.isUnanswered(false);
            throw e;
        }
    }

    private FileId storeContent(Wire wire, int storePath, Payload bytes, boolean appender) throws IOException {
        Deque<Long> masked = new ArrayDeque<>(0);
        StorageCommands.Sender body = new Transfer(cluster, call, wire, bytes)
                .whole(newChecksum(appender), bytes.isRepeatable() ? null : masked::add);
        FileId id;
        try {
            id = begun(wire, wire.storage().upload(appender, storePath, extension, bytes.size(), body));
        } catch (ContentGuard.LooksLikeRequest stopped) {
            return storeInPieces(wire, storePath, bytes, newChecksum(appender));
        }
        if (masked.isEmpty()) {
            return id;
        }
        Payload original = unmasked(wire, id, bytes.size(), masked);
        return replacingDraft(wire, storeInPieces(wire, storePath, original, Checksum.NONE));
    }

    private FileId storeSlave(Wire wire, FileId master, String prefix, Payload bytes) throws IOException {
        try {
            return sendSlave(wire, master, master.path().length(), prefix, bytes);
        } catch (ContentGuard.LooksLikeRequest stopped) {
            wire.startOver();
        }
        if (!master.isInTrunk()) {
            return storeShifted(wire, master, prefix, bytes);
        }
        // A storage finds a file in a trunk only by its exact name, so an empty slave with the same stem stands in.
        String suffix = "." + Long.toHexString(ThreadLocalRandom.current().nextLong() | Long.MIN_VALUE);
        suffix = suffix.substring(0, master.extension().length() == 6 ? 6 : 7);
        FileId standIn =
                begun(wire, wire.storage().uploadSlave(master, master.path().length(), suffix, "", 0, () -> {}));
        return replacingDraft(wire, storeShifted(wire, standIn, prefix, bytes));
    }

    private FileId storeShifted(Wire wire, FileId master, String prefix, Payload bytes) throws IOException {
        for (int length = FileId.MAX_PATH;
                length > Math.max(FileId.TRUNK_PATH, master.path().length());
                length--) {
            try {
                return sendSlave(wire, master, length, prefix, bytes);
            } catch (ContentGuard.LooksLikeRequest stopped) {
                wire.startOver();
            }
        }
        throw call.badRequest("however it is sent as a slave, the content has a FastDFS request where the storage's "
                + "buffer ends, which the storage could run: store it with upload");
    }

    private FileId sendSlave(Wire wire, FileId master, int nameLength, String prefix, Payload bytes)
            throws IOException {
        checksum = Checksum.create(false);
        StorageCommands.Sender body = new Transfer(cluster, call, wire, bytes).whole(checksum, null);
        return begun(wire, wire.storage().uploadSlave(master, nameLength, prefix, extension, bytes.size(), body));
    }

    /** Deletes the file that served only to make this one. */
    private FileId replacingDraft(Wire wire, FileId id) throws IOException {
        wire.storage().delete(unfinished.get(0).id());
        unfinished.remove(0);
        return id;
    }

    private FileId storeInPieces(Wire wire, int storePath, Payload bytes, Checksum sum) throws IOException {
        new Transfer(cluster, call, wire, bytes).inPieces(sum, (offset, size, body) -> {
            if (offset == 0) {
                begun(wire, wire.storage().upload(true, storePath, extension, size, body));
            } else {
                wire.storage().append(latest().id(), size, body);
            }
        });
        return latest().id();
    }

    /** The true content of a file that was stored with the bytes at these offsets masked. */
    private static Payload unmasked(Wire wire, FileId id, long size, Deque<Long> masked) {
        Payload.Writer writer = body -> {
            for (long start = 0; start < size; start += READ_BACK) {
                int length = (int) Math.min(READ_BACK, size - start);
                long from = start;
                ByteBuffer range =
                        ByteBuffer.wrap(body.onNetwork(() -> wire.storage().range(id, from, length)));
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
            return cluster.connections.repeating(server, wire -> {
                cluster.verifier.confirm(wire, id, size, checksum);
                return id;
            });
        } catch (IOException e) {
            throw call.typed(e, Call.describe(e));
        }
    }

    private Checksum newChecksum(boolean appender) {
        checksum = appender ? Checksum.NONE : cluster.verifier.start();
        return checksum;
    }

    private FileId begun(Wire wire, FileId id) {
        unfinished.add(new Stored(id, wire.address()));
        return id;
    }

    private Stored latest() {
        return unfinished.get(unfinished.size() - 1);
    }

    private FileId finish(Wire wire, FileId id) throws IOException {
        if (metadata.length > 0) {
            wire.storage().setMetadata(id, metadata, false);
        }
        // With check_file_duplicate, a storage names every later upload on the connection after this slave.
        if (id.kind() == FileId.Kind.SLAVE && cluster.verifier.mayCheckDuplicates(id.group())) {
            wire.retire();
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
            return cluster.connections.repeating(stored.server(), wire -> {
                wire.hurry().storage().delete(stored.id());
                return true;
            });
        } catch (IOException | RuntimeException e) {
            return Refusal.is(e, Refusal.NOT_FOUND);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
