package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.routing.Failover.Outcome;
import dev.connpool.fastdfs.internal.routing.Loan;
import dev.connpool.fastdfs.internal.routing.RecentChanges.Effect;
import dev.connpool.fastdfs.internal.routing.UpdatePlan;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.function.Function;

/**
 * One append, which keeps the replicas right even if another client appends at the same moment.
 *
 * <p>A storage logs an append under the size that the file had when the request began. Two that overlap are logged at
 * the same offset, and a replica then skips one or takes the wrong bytes. So the size is compared before and after, and
 * if another client has added anything, all the new bytes are written over themselves, which logs them where they are.
 */
final class Append {
    private static final System.Logger LOG = System.getLogger(FastDfsClient.class.getName());

    /** Earlier storages read the whole of an appender file to tell its size. */
    private static final String QUICK_SIZE_FROM = "6.15.1";

    /** Fits any storage's buffer. */
    private static final int PIECE = 60 * 1024;

    private final UpdatePlan plan;
    private final FileId id;
    private final long length;
    private final Function<FastDfsConnection, PayloadSender> sender;
    private long leastSize;

    /** The file had {@code leastSize} bytes after this client's last change, or that is 0. */
    Append(UpdatePlan plan, FileId id, long length, long leastSize, Function<FastDfsConnection, PayloadSender> sender) {
        this.plan = plan;
        this.id = id;
        this.length = length;
        this.leastSize = leastSize;
        this.sender = sender;
    }

    Outcome<Boolean> attempt(Loan loan) throws IOException {
        FastDfsConnection connection = loan.connection();
        boolean isCompared = plan.ownership().hasReplicas() && length > 0;
        if (isCompared && !isStillAsLong(connection)) {
            leastSize = 0;
            return new Outcome.Again<>();
        }
        long before = isCompared ? size(connection, leastSize) : 0;
        plan.send(loan, it -> {
            sender.apply(connection).append(id, plan);
            return true;
        });
        if (isCompared) {
            plan.record(id, Effect.APPENDED, before + length);
            mendIfOverlapped(connection, before);
        }
        return new Outcome.Done<>(true);
    }

    /** The append stands whatever happens here, and an exception would only have the caller make it again. */
    private void mendIfOverlapped(FastDfsConnection connection, long before) {
        long after = 0;
        try {
            after = size(connection, before + length);
            if (after > before + length) {
                plan.record(id, Effect.APPENDED, after);
                plan.fence(connection);
                for (long offset = before; offset < after; offset += PIECE) {
                    byte[] bytes = connection.storage().range(id, offset, (int) Math.min(PIECE, after - offset));
                    connection.storage().modify(id, offset, bytes.length, () -> connection.put(bytes));
                }
            }
        } catch (IOException e) {
            LOG.log(
                    after > 0 ? Level.WARNING : Level.DEBUG,
                    "The replicas of " + id
                            + " may lack an append that overlapped with another client's: see checkReplicas",
                    e);
        }
    }

    /** False if another client has cut the file. Older storages would never answer {@link #size} then. */
    private boolean isStillAsLong(FastDfsConnection connection) throws IOException {
        try {
            return !measuresFrom(leastSize) || connection.storage().range(id, leastSize - 1, 1).length == 1;
        } catch (ErrorStatusException refusal) {
            if (refusal.status != ErrorStatusException.INVALID) {
                throw refusal;
            }
            return false;
        }
    }

    private long size(FastDfsConnection connection, long atLeast) throws IOException {
        return measuresFrom(atLeast)
                ? atLeast - 1 + connection.storage().read(id, atLeast - 1, Checksum.NONE)
                : connection.storage().info(id).size();
    }

    /** Whether it is cheaper to download what follows a known size than to ask for the size. */
    private boolean measuresFrom(long knownSize) {
        return knownSize > 0 && plan.target().isOlderThan(QUICK_SIZE_FROM);
    }
}
