package dev.connpool.fastdfs.internal.routing;

import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.transfer.Upload;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Where to store a new file: the tracker's choice, and then the other storages that it would allow. */
public final class UploadPlan extends Plan {
    /** A tracker that rotates between groups offers another each time. */
    private static final int STAGES = 3;

    private final @Nullable String group;
    private final Upload file;
    private @Nullable IOException last;
    private @Nullable ErrorStatusException trackersRefusal;

    public UploadPlan(Cluster cluster, OperationContext call, @Nullable String group, Upload file) {
        super(cluster, call);
        this.group = group;
        this.file = file;
    }

    @Override
    boolean offerStage(int stage) {
        if (stage >= STAGES) {
            return false;
        }
        try {
            if (stage == 0) {
                offer(cluster.placements.next(call, group));
            } else {
                cluster.trackers.allPlacements(call, group).forEach(placement -> offer(placement.route()));
            }
            return true;
        } catch (ErrorStatusException refusal) {
            trackersRefusal = refusal;
            return false;
        }
    }

    @Override
    public void failed(IOException cause) {
        // A storage with under 256 folders in each level now and then picks one that does not exist. The next try does
        // not.
        IOException failure = ErrorStatusException.is(cause, ErrorStatusException.NOT_FOUND)
                ? new IOException("the storage could not create the file (status 2)")
                : cause;
        last = failure;
        file.undoBeforeRetry();
        super.failed(failure);
        if (!file.canSend()) {
            throw summary(failure, ", and a stream cannot be sent again" + doubt());
        }
    }

    @Override
    FastDfsException finalException() {
        ErrorStatusException refusal = trackersRefusal;
        if (refusal != null && refusal.status != ErrorStatusException.NOT_FOUND) {
            return call.typed(refusal, refusal.getMessage());
        }
        if (last != null) {
            return summary(last, (refusal == null ? "" : "; no storage is available") + doubt());
        }
        if (group != null && cluster.list(call, group).isEmpty()) {
            return call.badRequest("the tracker knows no group " + group);
        }
        return noStorage(group);
    }

    private String doubt() {
        return file.mayBeStored()
                ? "; the outcome is unknown: a storage may have kept the file without telling its id"
                : "";
    }
}
