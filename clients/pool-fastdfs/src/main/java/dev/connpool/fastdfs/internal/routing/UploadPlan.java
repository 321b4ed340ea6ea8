package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.transfer.Upload;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where to store a new file: the tracker's choice, and the other storages that it would allow if that one fails or its pool
 * is exhausted.
 */
public final class UploadPlan extends Plan {
    /** A tracker that rotates between groups offers another each time. */
    private static final int STAGES = 3;

    private static final int MOST_MISSING_FOLDERS = 3;

    private final @Nullable String group;
    private final Upload file;
    private @Nullable IOException last;
    private int missingFolders;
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
    Lease<FastDfsConnection> acquire(Route route, Duration maxWait) throws IOException {
        if (!cluster.hasSeveralStorages()) {
            return super.acquire(route, maxWait);
        }
        try (BorrowRace race = new BorrowRace(cluster.connections, route, maxWait)) {
            if (!race.preferredHasLease() && isExhausted(route)) {
                race.add(alternativesTo(route));
            }
            switchTo(race.awaitWinner());
            return race.take();
        }
    }

    @Override
    Next onFailure(IOException cause, Next usual) {
        // A storage with under 256 folders in each level now and then picks one that does not exist, but not again.
        boolean lacksFolder = ErrorStatusException.is(cause, ErrorStatusException.NOT_FOUND);
        IOException failure = lacksFolder ? new IOException("the storage could not create the file (status 2)") : cause;
        last = failure;
        file.undoBeforeRetry();
        Next next = super.onFailure(failure, usual);
        if (!file.canSend()) {
            throw summary(failure, ", and a stream cannot be sent again" + doubt());
        }
        return lacksFolder && ++missingFolders < MOST_MISSING_FOLDERS ? Next.SAME_SERVER : next;
    }

    @Override
    protected FastDfsException finalException(@Nullable IOException lastFailure, boolean outcomeUnknown) {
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

    /** Waiting for a connection to be opened or validated is no reason to upset the tracker's balancing. */
    private boolean isExhausted(Route route) {
        return cluster.connections
                .pools
                .find(route.address())
                .map(ConnectionPool::stats)
                .filter(stats -> stats.busy() + stats.opening() >= stats.maxActive())
                .filter(stats -> stats.opening() == 0 || stats.waiters() > stats.opening())
                .isPresent();
    }

    private List<Route> alternativesTo(Route route) {
        try {
            return notFailed(cluster.placements.allowed(call, group)).stream()
                    .filter(other -> !other.isSameStorage(route) && cluster.connections.isHealthy(other.address()))
                    .toList();
        } catch (ErrorStatusException | FastDfsException.Unavailable noAnswer) {
            // The decision that this upload already has still stands.
            return List.of();
        } finally {
            call.goesTo(route.address());
        }
    }

    private String doubt() {
        return file.mayBeStored()
                ? "; the outcome is unknown: a storage may have kept the file without telling its id"
                : "";
    }
}
