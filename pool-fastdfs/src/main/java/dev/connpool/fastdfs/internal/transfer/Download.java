package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.DownloadOptions;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Cluster;
import dev.connpool.fastdfs.internal.routing.ReadPlan;
import dev.connpool.fastdfs.internal.routing.StorageRead;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Pulls a file or a range from whichever storage can serve it. An ordinary file carries on where a broken transfer
 * stopped. The last bytes of a whole file are handed out only once the CRC matches, so no reader ever gets all of a
 * corrupt one.
 */
final class Download implements AutoCloseable {
    private static final long UNKNOWN = -1;

    private final Verifier verifier;
    private final OperationContext call;
    private final FileId id;
    private final DownloadOptions options;
    private final Cluster cluster;
    private final ReadPlan plan;
    private final boolean canRewind;

    /** The size by the file's name, if that can be relied on. */
    private long namedSize;

    private @Nullable StorageRead read;
    private Checksum checksum = Checksum.NONE;
    private boolean asksForSize;
    private long length;
    private long position;

    /** With {@code canRewind}, the position may go back to 0 and the length may change. */
    Download(Cluster cluster, OperationContext call, FileId id, DownloadOptions options, boolean canRewind) {
        this.cluster = cluster;
        this.verifier = cluster.verifier;
        this.call = call;
        this.id = id;
        this.options = options;
        this.canRewind = canRewind;
        this.plan = ReadPlan.forContent(cluster, call, id);
        this.namedSize = id.kind() == FileId.Kind.ORDINARY && verifier.isEnabled() ? FileNames.size(id) : UNKNOWN;
    }

    /** Finds a storage that has the file, and learns the length. */
    public void start() {
        while (true) {
            try {
                StorageRead next = plan.open();
                read = next;
                request(next);
                plan.served();
                return;
            } catch (IOException e) {
                close();
                // An empty file, a range past the end and a file cut short all look like an invalid request.
                if (ErrorStatusException.is(e, ErrorStatusException.INVALID) && !asksForSize) {
                    asksForSize = true;
                } else if (!turnsOutMisnamed(e)) {
                    plan.failed(e);
                }
            }
        }
    }

    ReadPlan plan() {
        return plan;
    }

    public long length() {
        return length;
    }

    /** How many bytes have been handed out. */
    public long position() {
        return position;
    }

    /** The bytes up to the new {@link #position}, valid until the next call or {@link #close}; null at the end. */
    @Nullable
    public ByteBuffer next() {
        while (position < length) {
            FastDfsConnection connection = Objects.requireNonNull(read).connection();
            boolean canResume = namedSize != UNKNOWN;
            try {
                ByteBuffer chunk = connection.chunk();
                checksum.update(chunk);
                if (!connection.hasBody() && !checksum.matches(FileNames.crc(id))) {
                    canResume = false;
                    chunk = ByteBuffer.allocate(chunk.remaining()).put(chunk).flip();
                    verifier.confirm(connection, id, length, checksum);
                }
                if (canResume) {
                    plan.progressed();
                }
                position += chunk.remaining();
                options.progress().progress(position, length);
                return chunk;
            } catch (IOException e) {
                recover(e, canResume);
            }
        }
        return null;
    }

    @Override
    public void close() {
        StorageRead held = read;
        read = null;
        if (held != null) {
            held.close();
        }
    }

    private void recover(IOException failure, boolean canResume) {
        close();
        boolean onlyMisnamed = turnsOutMisnamed(failure) && (position == 0 || canRewind);
        if (!canResume) {
            if (position > 0 && !canRewind) {
                throw plan.giveUp(failure, ", after " + position + " of " + length + " bytes");
            }
            position = 0;
        }
        if (!onlyMisnamed) {
            plan.failed(failure);
        }
        start();
    }

    /** A file that does not match its name may be sound, if the name does not describe it. */
    private boolean turnsOutMisnamed(IOException failure) {
        try {
            boolean misnamed = failure instanceof Verifier.Mismatch
                    && cluster.connections.repeating(
                            plan.current().address(), connection -> verifier.isMisnamed(connection, id));
            if (misnamed) {
                namedSize = UNKNOWN;
            }
            return misnamed;
        } catch (IOException unproven) {
            return false;
        }
    }

    private void request(StorageRead first) throws IOException {
        long size = size(first.connection());
        if (size != UNKNOWN && options.offset() > size) {
            throw call.badRequest("the offset " + options.offset() + " is past the end of its " + size + " bytes");
        }
        long wanted = size == UNKNOWN ? options.length() : Math.min(options.length(), size - options.offset());
        boolean whole = options.offset() == 0 && (wanted == size || wanted == Long.MAX_VALUE);
        if (position == 0) {
            checksum = whole && namedSize != UNKNOWN ? verifier.start() : Checksum.NONE;
        }
        if (wanted == 0) {
            length = 0;
            return;
        }
        // Asking for "the rest" shows a copy that is longer than it should be.
        boolean toEnd = whole && position == 0 && namedSize == size;
        StorageRead answered = plan.send(
                first, new StorageRead.Request(id, options.offset() + position, toEnd ? 0 : wanted - position));
        read = answered;
        plan.answeredBy(answered);
        long announced = answered.announced();
        if (namedSize != UNKNOWN && announced != wanted - position) {
            throw Verifier.Mismatch.ofSize(options.offset() + position + announced, namedSize);
        }
        if (announced > wanted) {
            throw answered.connection()
                    .protocolError("the reply claims " + announced + " bytes, where " + wanted + " were asked for");
        }
        length = position + announced;
    }

    /** Asks the storage only where a download would not do: it may have to read the whole file to answer. */
    private long size(FastDfsConnection connection) throws IOException {
        boolean wantsNothing = options.length() == 0 || options.offset() == namedSize;
        // Older servers never answer a request for the rest of a file from past its end.
        boolean openEnded = namedSize == UNKNOWN && options.offset() > 0 && options.length() == Long.MAX_VALUE;
        // A range must not be cut or refused for a size that only the name claims.
        boolean passesEnd =
                namedSize != UNKNOWN && options.offset() > 0 && options.length() > namedSize - options.offset();
        if (!asksForSize && !wantsNothing && !openEnded && !passesEnd) {
            return namedSize;
        }
        long size = connection.storage().info(id).size();
        if (namedSize != UNKNOWN && size != namedSize) {
            throw Verifier.Mismatch.ofSize(size, namedSize);
        }
        return size;
    }
}
