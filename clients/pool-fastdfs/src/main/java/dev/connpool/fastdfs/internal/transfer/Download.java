package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.DownloadOptions;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.ProgressListener;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Failover;
import dev.connpool.fastdfs.internal.routing.Failover.Outcome;
import dev.connpool.fastdfs.internal.routing.Loan;
import dev.connpool.fastdfs.internal.routing.ReadPlan;
import dev.connpool.fastdfs.internal.routing.Router;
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
    private final Router router;
    private final Verifier verifier;
    private final OperationContext call;
    private final FileId id;
    private final ProgressListener progress;
    private final boolean canRewind;
    private final RangeRequest request;
    private final Failover<FastDfsException> failover;

    private @Nullable Loan loan;
    private Checksum checksum = Checksum.NONE;
    private long length;
    private long position;
    /** Where the present storage took over. */
    private long resumedAt;

    private int excuses;

    /** With {@code canRewind}, the position may go back to 0 and the length may change. */
    Download(
            Router router,
            Verifier verifier,
            OperationContext call,
            FileId id,
            DownloadOptions options,
            boolean canRewind) {
        this.router = router;
        this.verifier = verifier;
        this.call = call;
        this.id = id;
        this.progress = options.progress();
        this.canRewind = canRewind;
        this.request = new RangeRequest(call, id, options, verifier.isEnabled());
        this.failover = router.read(call, id, ReadPlan.Subject.CONTENT);
    }

    /** Finds a storage that has the file, and learns the length. */
    void start() {
        loan = failover.run(this::attempt);
        resumedAt = position;
        if (position == 0) {
            checksum = request.isVerifiable() ? verifier.start() : Checksum.NONE;
        }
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
            Loan current = Objects.requireNonNull(loan);
            ByteBuffer chunk = read(current);
            if (chunk != null) {
                position += chunk.remaining();
                progress.progress(position, length);
                return chunk;
            }
            start();
        }
        return null;
    }

    /** For the pool's reports: a stream that waits for its reader is not waiting for the storage. */
    void showAsIdle(boolean isIdle) {
        if (loan != null) {
            loan.connection().showOperation(isIdle ? null : call.operation());
        }
    }

    void reportLeak() {
        if (loan != null) {
            loan.reportLeak();
        }
    }

    @Override
    public void close() {
        if (loan != null) {
            loan.close();
            loan = null;
        }
    }

    private Outcome<Loan> attempt(Loan offered) throws IOException {
        try {
            length = position + request.send(offered.connection(), position);
            return new Outcome.Done<>(offered.keep());
        } catch (ErrorStatusException refusal) {
            // An empty file, a range past the end and a file cut short all look like an invalid request.
            boolean sizeMayExplain = refusal.status == ErrorStatusException.INVALID && request.startAskingForSize();
            return sizeMayExplain ? new Outcome.Again<>() : new Outcome.Failed<>(refusal);
        } catch (Verifier.Mismatch mismatch) {
            if (position > 0 || !isMisnamed(offered)) {
                return new Outcome.Failed<>(mismatch);
            }
            request.distrustName();
            return new Outcome.Again<>();
        }
    }

    /** The next chunk, or null if the loan has ended in a failure and the download goes on from {@link #position}. */
    private @Nullable ByteBuffer read(Loan current) {
        FastDfsConnection connection = current.connection();
        ByteBuffer chunk;
        try {
            chunk = connection.chunk();
        } catch (IOException e) {
            failover.failed(current, e);
            if (!request.trustsName()) {
                rewind(e);
            }
            return null;
        }
        checksum.update(chunk);
        if (!connection.hasBody() && !checksum.matches(FileNames.crc(id))) {
            return confirm(
                    current, ByteBuffer.allocate(chunk.remaining()).put(chunk).flip());
        }
        if (request.trustsName()) {
            failover.progressed();
        }
        return chunk;
    }

    /** The last chunk, if the verifier finds the file sound after all. */
    private @Nullable ByteBuffer confirm(Loan current, ByteBuffer lastChunk) {
        try {
            verifier.confirm(current.connection(), id, length, checksum);
            return lastChunk;
        } catch (IOException e) {
            boolean isMismatch = e instanceof Verifier.Mismatch;
            if (isMismatch && isMisnamed(current)) {
                request.distrustName();
            }
            // After a resumption, the wrong bytes may have come from the storage before this one. That excuses it once.
            boolean mayBeSound = isMismatch && (!request.trustsName() || (resumedAt > 0 && ++excuses == 1));
            if (!mayBeSound || (position > 0 && !canRewind)) {
                failover.failed(current, e);
            }
            rewind(e);
            return null;
        }
    }

    private void rewind(IOException failure) {
        if (position > 0 && !canRewind) {
            throw failover.giveUp(failure, ", after " + position + " of " + length + " bytes");
        }
        position = 0;
    }

    /**
     * A file may be sound although it lacks the size or CRC in its name: a slave whose name looks ordinary, or a trunk file
     * under {@code check_file_duplicate}. The loan may be in the middle of a reply, so it is closed and another is taken.
     */
    private boolean isMisnamed(Loan current) {
        current.close();
        try {
            return router.only(call, current.route(), true).ask(connection -> verifier.isMisnamed(connection, id));
        } catch (IOException unproven) {
            return false;
        }
    }
}
