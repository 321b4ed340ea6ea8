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
import dev.connpool.fastdfs.internal.routing.Route;
import dev.connpool.fastdfs.internal.routing.StorageRead;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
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

    /** Whether the size and CRC in the file's name are to be checked. Such a file never changes. */
    private boolean checksSizeAndCrc;

    private @Nullable StorageRead read;
    private Checksum checksum = Checksum.NONE;
    /** Set once a storage has called a request invalid, which only the file's true size can explain. */
    private boolean asksForSize;

    private long length;
    private long position;
    /** The storage that sent the first bytes. */
    private @Nullable Route startedOn;

    /** With {@code canRewind}, the position may go back to 0 and the length may change. */
    Download(Cluster cluster, OperationContext call, FileId id, DownloadOptions options, boolean canRewind) {
        this.cluster = cluster;
        this.verifier = cluster.verifier;
        this.call = call;
        this.id = id;
        this.options = options;
        this.canRewind = canRewind;
        this.plan = ReadPlan.forContent(cluster, call, id);
        this.checksSizeAndCrc = id.kind() == FileId.Kind.ORDINARY && verifier.isEnabled();
    }

    /** Finds a storage that has the file, and learns the length. */
    void start() {
        while (true) {
            try {
                StorageRead first = plan.open();
                read = first;
                Range range = rangeToFetch(first.connection());
                if (range.length() == 0) {
                    length = 0;
                    return;
                }
                StorageRead answered = cluster.reads.hedger.send(first, requestFor(range));
                read = answered;
                plan.answeredBy(answered);
                if (position == 0) {
                    startedOn = plan.current();
                }
                length = position + announced(answered, range);
                return;
            } catch (IOException e) {
                close();
                // An empty file, a range past the end and a file cut short all look like an invalid request.
                if (ErrorStatusException.is(e, ErrorStatusException.INVALID) && !asksForSize) {
                    asksForSize = true;
                } else if (!dropChecksIfNameIsWrong(e)) {
                    plan.failed(e);
                }
            }
        }
    }

    /** Up to this many storages that may each serve a part of the file, the least loaded first. */
    List<Route> bestReplicas(int most) {
        return plan.bestReplicas(most);
    }

    long length() {
        return length;
    }

    /** How many bytes have been handed out. */
    long position() {
        return position;
    }

    /** The bytes up to the new {@link #position}, valid until the next call or {@link #close}; null at the end. */
    @Nullable
    ByteBuffer next() {
        while (position < length) {
            FastDfsConnection connection = Objects.requireNonNull(read).connection();
            boolean canResume = checksSizeAndCrc;
            try {
                ByteBuffer chunk = connection.chunk();
                checksum.update(chunk);
                if (!connection.hasBody() && !checksum.matches(FileNames.crc(id))) {
                    canResume = false;
                    chunk = ByteBuffer.allocate(chunk.remaining()).put(chunk).flip();
                    verifier.confirm(connection, id, length, checksum);
                }
                if (canResume) {
                    plan.resetRetries();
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

    void reportLeak() {
        if (read != null) {
            read.reportLeak();
        }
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
        // The wrong bytes may have come from the storage before this one.
        boolean mayBeSound = failure instanceof Verifier.Mismatch
                && !plan.current().isSameStorage(Objects.requireNonNull(startedOn));
        boolean staysOnStorage = (dropChecksIfNameIsWrong(failure) || mayBeSound) && (position == 0 || canRewind);
        if (!canResume) {
            if (position > 0 && !canRewind) {
                throw plan.giveUp(failure, ", after " + position + " of " + length + " bytes");
            }
            position = 0;
        }
        if (!staysOnStorage) {
            plan.failed(failure);
        }
        start();
    }

    /**
     * A file may be sound although it lacks the size or CRC in its name: a slave whose name looks ordinary, or a trunk file
     * under {@code check_file_duplicate}. True if this is one, and it is then read without those checks.
     */
    private boolean dropChecksIfNameIsWrong(IOException failure) {
        try {
            boolean misnamed = failure instanceof Verifier.Mismatch
                    && cluster.connections.runIdempotent(
                            plan.current().address(), connection -> verifier.isMisnamed(connection, id));
            if (misnamed) {
                checksSizeAndCrc = false;
            }
            return misnamed;
        } catch (IOException unproven) {
            return false;
        }
    }

    /**
     * What the caller asked for, cut to the file's size if that is known.
     *
     * @param length at most this many bytes, counted from the caller's offset
     */
    private record Range(long length, boolean isWholeFile) {}

    private Range rangeToFetch(FastDfsConnection connection) throws IOException {
        long size = size(connection);
        if (size != UNKNOWN && options.offset() > size) {
            throw call.badRequest("the offset " + options.offset() + " is past the end of its " + size + " bytes");
        }
        long wanted = size == UNKNOWN ? options.length() : Math.min(options.length(), size - options.offset());
        boolean isWholeFile = options.offset() == 0 && wanted == size;
        if (position == 0) {
            checksum = isWholeFile && checksSizeAndCrc ? verifier.start() : Checksum.NONE;
        }
        return new Range(wanted, isWholeFile);
    }

    private StorageRead.Request requestFor(Range range) {
        // Asking for "the rest" shows a copy that is longer than it should be, and older servers refuse a length past
        // the end.
        boolean toEnd = (range.isWholeFile() && checksSizeAndCrc && position == 0) || range.length() == Long.MAX_VALUE;
        return new StorageRead.Request(id, options.offset() + position, toEnd ? 0 : range.length() - position);
    }

    private long announced(StorageRead answered, Range range) throws IOException {
        long announced = answered.announced();
        if (checksSizeAndCrc && announced != range.length() - position) {
            throw Verifier.Mismatch.ofSize(options.offset() + position + announced, FileNames.size(id));
        }
        if (announced > range.length()) {
            throw answered.connection()
                    .protocolError(
                            "the reply claims " + announced + " bytes, where " + range.length() + " were asked for");
        }
        return announced;
    }

    /** Asks the storage only where a download would not do: it may have to read the whole file to answer. */
    private long size(FastDfsConnection connection) throws IOException {
        long named = FileNames.size(id);
        boolean hasOffset = options.offset() > 0;
        boolean mustAsk;
        if (checksSizeAndCrc) {
            // A range must not be empty, cut or refused for a size that only the name claims.
            mustAsk = options.offset() == named || (hasOffset && options.length() > named - options.offset());
        } else {
            // Older servers never answer a request for the rest of a file from past its end.
            mustAsk = hasOffset && options.length() == Long.MAX_VALUE;
        }
        if (!mustAsk && !asksForSize && options.length() > 0) {
            return checksSizeAndCrc ? named : UNKNOWN;
        }
        long size = connection.storage().info(id).size();
        if (checksSizeAndCrc && size != named) {
            throw Verifier.Mismatch.ofSize(size, named);
        }
        return size;
    }
}
