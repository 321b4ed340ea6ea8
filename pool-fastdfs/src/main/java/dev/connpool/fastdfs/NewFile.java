package dev.connpool.fastdfs;

import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.nio.charset.Charset;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One upload: the content, its check and its metadata, on one connection. Whatever a failure leaves is deleted. */
final class NewFile {
    private static final System.Logger LOG = System.getLogger(FastDfsClient.class.getName());
    /** A stream of unknown length is sent in pieces of this size. */
    private static final int PIECE = 1024 * 1024;

    private final Cluster cluster;
    private final Call call;
    private final Content content;
    private final UploadOptions options;
    private final byte[] metadata;
    private @Nullable Payload payload;
    /** What follows the payload, while the length is unknown. */
    private @Nullable InputStream rest;

    private boolean restIsRead;
    private boolean mayBeStored;
    private @Nullable Stored unfinished;

    NewFile(Cluster cluster, Call call, Content content, UploadOptions options, Charset charset) {
        this.cluster = cluster;
        this.call = call;
        this.content = content;
        this.options = options;
        this.metadata = Metadata.encode(options.metadata, charset);
    }

    private record Stored(FileId id, ServerAddress server) {}

    FileId upload(boolean appender) {
        Payload first = firstPiece();
        payload = first;
        UploadPlan plan = new UploadPlan(cluster, call, options.group, this);
        return undoing(() -> plan.run(wire -> store(wire, plan.current().storePath(), first, appender)));
    }

    FileId uploadSlave(FileId master, String prefix) {
        String extension = content.extension(options);
        FileId slave = master.slave(prefix, extension);
        if (options.group != null && !options.group.equals(master.group())) {
            throw call.badRequest("the slave " + slave + " cannot be in the group " + options.group);
        }
        Payload bytes = content.open(call);
        UpdatePlan plan = new UpdatePlan(
                cluster, call, master, UpdatePlan.Change.SLAVE, () -> bytes.canSend() && unfinished == null);
        return undoing(() -> plan.apply(wire -> {
            bytes.prepare(wire);
            StorageCommands.Sender body = () -> bytes.send(call, wire, Checksum.NONE);
            return finish(wire, begun(wire, wire.storage().uploadSlave(master, prefix, extension, bytes.size(), body)));
        }));
    }

    boolean canSend() {
        return !restIsRead && payload != null && payload.canSend();
    }

    /** Whether a storage got a whole file and did not answer. */
    boolean mayBeStored() {
        return mayBeStored;
    }

    void undoBeforeRetry() {
        Stored stored = unfinished;
        if (stored != null && !undo(stored)) {
            LOG.log(Level.WARNING, "An upload failed, and its file {0} could not be deleted", stored.id());
            mayBeStored = true;
        }
        unfinished = null;
    }

    private FileId store(Wire wire, int storePath, Payload first, boolean appender) throws IOException {
        first.prepare(wire);
        Checksum checksum = appender ? Checksum.NONE : cluster.verifier.start();
        String extension = content.extension(options);
        InputStream more = rest;
        try {
            StorageCommands.Sender body = () -> first.send(call, wire, checksum);
            FileId id = begun(
                    wire, wire.storage().upload(appender || more != null, storePath, extension, first.size(), body));
            long size = more == null ? first.size() : appendRest(wire, id, more, checksum);
            if (more != null && !appender && cluster.canRegenerate(call, id.group())) {
                call.goesTo(wire.address());
                // If the reply is lost, the file has a name that nobody knows.
                mayBeStored = true;
                id = begun(wire, wire.storage().regenerate(id));
                mayBeStored = false;
            }
            if (id.kind() == FileId.Kind.ORDINARY) {
                cluster.verifier.confirm(wire, id, size, checksum);
            }
            return finish(wire, id);
        } catch (IOException e) {
            mayBeStored |= unfinished == null && !(e instanceof Refusal) && wire.isUnanswered(false);
            throw e;
        }
    }

    private FileId begun(Wire wire, FileId id) {
        unfinished = new Stored(id, wire.address());
        return id;
    }

    private FileId finish(Wire wire, FileId id) throws IOException {
        if (metadata.length > 0) {
            wire.storage().setMetadata(id, metadata, false);
        }
        unfinished = null;
        return id;
    }

    /** All of the content, unless it is a long stream of unknown length. */
    private Payload firstPiece() {
        InputStream stream = content.unsized();
        if (stream == null) {
            return content.open(call);
        }
        try {
            byte[] bytes = stream.readNBytes(PIECE);
            rest = bytes.length == PIECE ? stream : null;
            return piece(bytes, bytes.length, 0);
        } catch (IOException e) {
            throw call.local("cannot read the content", e);
        }
    }

    private long appendRest(Wire wire, FileId id, InputStream stream, Checksum checksum) throws IOException {
        restIsRead = true;
        byte[] bytes = new byte[PIECE];
        long size = PIECE;
        for (int length; (length = read(stream, bytes, size)) > 0; size += length) {
            Payload piece = piece(bytes, length, size);
            wire.storage().append(id, length, () -> piece.send(call, wire, checksum));
        }
        return size;
    }

    private int read(InputStream stream, byte[] bytes, long position) {
        try {
            return stream.readNBytes(bytes, 0, bytes.length);
        } catch (IOException e) {
            throw call.local("cannot read the content after " + position + " bytes", e);
        }
    }

    private Payload piece(byte[] bytes, int length, long position) {
        ProgressListener progress = (sent, total) -> content.progress().progress(position + sent, -1);
        return new Payload(length, true, body -> body.write(bytes, 0, length), progress);
    }

    private FileId undoing(Supplier<FileId> upload) {
        try {
            return upload.get();
        } catch (RuntimeException e) {
            Stored stored = unfinished;
            if (stored != null && !undo(stored)) {
                throw call.outcomeUnknown("the unfinished file " + stored.id() + " could not be deleted", e);
            }
            throw e;
        }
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
