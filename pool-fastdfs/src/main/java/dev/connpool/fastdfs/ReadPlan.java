package dev.connpool.fastdfs;

import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.Trackers.Listing;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where to read a file: a route of the last second, the tracker's choice, the source, and then the other replicas. A
 * replica's "not found" counts only if the source agrees or has left the group, or the file is old. A replica's
 * sync time is no evidence: the tracker leaves a dead source out of it.
 */
final class ReadPlan extends Plan {
    /** A tracker takes a file to have reached every replica after this long. */
    private static final Duration SURELY_REPLICATED = Duration.ofDays(1);

    private final FileId id;
    private final boolean reusesRoutes;
    private @Nullable Route trackersChoice;
    private long askedAt;
    private boolean groupExists = true;

    private Optional<StorageInfo> source = Optional.empty();

    private ReadPlan(Cluster cluster, Call call, FileId id, boolean reusesRoutes) {
        super(cluster, call);
        this.id = id;
        this.reusesRoutes = reusesRoutes;
    }

    static ReadPlan forContent(Cluster cluster, Call call, FileId id) {
        return new ReadPlan(cluster, call, id, id.kind() == FileId.Kind.ORDINARY);
    }

    /** For what can change: whether a file exists, and its metadata. The source knows best. */
    static ReadPlan forState(Cluster cluster, Call call, FileId id) {
        return new ReadPlan(cluster, call, id, false);
    }

    @Override
    boolean offerStage(int stage) {
        switch (stage) {
            case 0 -> offerRecentRoute();
            case 1 -> offerTrackersChoice();
            case 2 -> offerGroup();
            default -> {
                return false;
            }
        }
        return true;
    }

    @Override
    Connections.Borrowed borrow() throws IOException {
        Connections.Borrowed borrowed = super.borrow();
        if (isHurried()) {
            borrowed.wire().hurry();
        }
        return borrowed;
    }

    /** The current storage has the file. */
    void served() {
        if (reusesRoutes && current().equals(trackersChoice)) {
            cluster.readRoutes.remember(id, current(), isSource(current()), askedAt);
        }
    }

    @Override
    void failed(IOException failure) {
        super.failed(failure);
        if (failure instanceof SocketTimeoutException && isHurried()) {
            tryCurrentLast();
        }
        if (!isOnLastResorts() && sourceMisses() && trackersChoice != null) {
            throw call.notFound();
        }
    }

    @Override
    FastDfsException verdict() {
        // Corruption says most, and a server that answered says more than one that did not.
        Optional<IOException> decisive = failures().values().stream()
                .filter(failure -> !Refusal.is(failure, Refusal.NOT_FOUND))
                .max(Comparator.comparing(failure -> failure instanceof Verifier.Mismatch));
        boolean corrupt = decisive.filter(Verifier.Mismatch.class::isInstance).isPresent();
        if (!corrupt && (!groupExists || failures().entrySet().stream().anyMatch(this::provesAbsence))) {
            return call.notFound();
        }
        return decisive.map(failure -> summary(failure, "")).orElseGet(() -> noStorage(id.group()));
    }

    /** While there is a replica to turn to, a frozen storage holds a read up only for {@code connect-timeout}. */
    private boolean isHurried() {
        return id.kind() == FileId.Kind.ORDINARY && !isOnLastResorts() && cluster.hasReplicas(id.group());
    }

    private void offerRecentRoute() {
        Route recent = reusesRoutes ? cluster.readRoutes.find(id) : null;
        if (recent != null && cluster.connections.isHealthy(recent.address())) {
            offer(recent);
        }
    }

    private void offerTrackersChoice() {
        askedAt = System.nanoTime();
        boolean anyReplica =
                reusesRoutes ? !cluster.readRoutes.mayBeJustDeleted(id) : id.kind() != FileId.Kind.ORDINARY;
        try {
            Route route = anyReplica ? cluster.trackers.forRead(call, id) : cluster.trackers.forUpdate(call, id);
            trackersChoice = route;
            // For a source that is up but read-only, the tracker's choice for an update is a replica.
            if (anyReplica || isSource(route)) {
                offer(route);
            }
        } catch (Refusal noneActive) {
            // The list of the group tells whether it is unknown or down.
        }
    }

    private void offerGroup() {
        if (sourceMisses()) {
            return;
        }
        Optional<Listing> listed = cluster.list(call, id.group());
        groupExists = listed.isPresent();
        listed.ifPresent(listing -> {
            source = cluster.source(listing, id);
            source.filter(StorageInfo::readable).ifPresent(storage -> offer(listing, storage));
            // A replica of an appender file may be behind, and only a tracker may decide to settle for that.
            if (id.kind() != FileId.Kind.APPENDER) {
                listing.storages().stream()
                        .filter(storage -> storage.status() == Status.ACTIVE && storage.readable())
                        .forEach(storage -> offer(listing, storage));
            }
        });
    }

    private void offer(Listing listing, StorageInfo storage) {
        offer(cluster.trackers.route(listing.tracker(), storage.address(), 0));
    }

    private boolean sourceMisses() {
        return failures().entrySet().stream()
                .anyMatch(
                        entry -> Refusal.is(entry.getValue(), Refusal.NOT_FOUND) && isBelievableSource(entry.getKey()));
    }

    /** A source that restores its disk lacks files that its replicas have. */
    private boolean isBelievableSource(Route route) {
        return isSource(route)
                && source.filter(s -> s.status() == Status.RECOVERY).isEmpty();
    }

    private boolean provesAbsence(Map.Entry<Route, IOException> attempt) {
        Route route = attempt.getKey();
        return Refusal.is(attempt.getValue(), Refusal.NOT_FOUND)
                && (isBelievableSource(route)
                        || source.isEmpty()
                        || id.created().isBefore(Instant.now().minus(SURELY_REPLICATED)));
    }

    private boolean isSource(Route route) {
        return cluster.isSource(route.advertised(), id);
    }
}
