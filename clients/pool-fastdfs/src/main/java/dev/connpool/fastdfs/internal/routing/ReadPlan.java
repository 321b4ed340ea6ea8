package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.Borrowed;
import dev.connpool.core.Lease;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.OwnChanges.Change;
import dev.connpool.fastdfs.internal.routing.OwnChanges.Part;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where to read a file. Content that never changes comes from the best of the replicas that a tracker names. All else, and
 * whatever those cannot serve, comes from the file's {@linkplain Ownership owner}, and then from a replica whose copy is
 * {@linkplain Freshness fresh}.
 *
 * <p>"Not found" needs the word of the source, or of every member of the group. A file's age and a replica's sync time are
 * no evidence: a backlog can have any length, and the tracker leaves a dead source out of the sync time.
 */
public final class ReadPlan extends Plan {
    /** In the order in which they are tried. */
    private enum Stage {
        CACHED_ROUTES,
        TRACKER_ROUTES,
        OWNER,
        ACTIVE_REPLICAS,
        /** A storage that is write-only, or that the tracker has lost, may hold the only copy. */
        OTHER_MEMBERS
    }

    private static final List<Stage> STAGES = List.of(Stage.values());

    private final FileId id;
    private final @Nullable Change ownChange;
    /** What is read, if that can change. */
    private final @Nullable Part mutable;

    private final boolean takesAnyCopy;
    /** The cached or tracker routes last offered, among which a borrow may race and a request be hedged. */
    private List<Route> replicas = List.of();

    private ReadRoutes.@Nullable Answer trackersAnswer;
    private @Nullable Ownership ownership;
    private @Nullable Freshness freshness;

    private ReadPlan(
            Cluster cluster,
            OperationContext call,
            FileId id,
            @Nullable Change ownChange,
            @Nullable Part mutable,
            boolean isDownload) {
        super(cluster, call);
        this.id = id;
        this.ownChange = ownChange;
        this.mutable = mutable;
        this.takesAnyCopy = isDownload && mutable == null && ownChange == null;
        cluster.verifier.masters.note(id);
        // Only a slave's name can come back after a delete.
        if (ownChange != null && ownChange.isDelete() && id.kind() != FileId.Kind.SLAVE) {
            throw call.notFound();
        }
    }

    public static ReadPlan forContent(Cluster cluster, OperationContext call, FileId id) {
        return new ReadPlan(cluster, call, id, cluster.ownChanges.find(id, Part.CONTENT), mutableContent(id), true);
    }

    /** For whether a file exists, which of this client's changes only a delete bears on. */
    public static ReadPlan forExistence(Cluster cluster, OperationContext call, FileId id) {
        Change change = cluster.ownChanges.find(id, Part.CONTENT);
        return new ReadPlan(cluster, call, id, change != null && change.mayBeDelete() ? change : null, null, false);
    }

    /** For a file's size and time. */
    public static ReadPlan forState(Cluster cluster, OperationContext call, FileId id) {
        return new ReadPlan(cluster, call, id, cluster.ownChanges.find(id, Part.CONTENT), mutableContent(id), false);
    }

    public static ReadPlan forMetadata(Cluster cluster, OperationContext call, FileId id) {
        return new ReadPlan(cluster, call, id, cluster.ownChanges.find(id, Part.METADATA), Part.METADATA, false);
    }

    private static @Nullable Part mutableContent(FileId id) {
        return id.kind() == FileId.Kind.ORDINARY ? null : Part.CONTENT;
    }

    @Override
    boolean offerStage(int stage) {
        if (stage >= STAGES.size()) {
            return false;
        }
        switch (STAGES.get(stage)) {
            case CACHED_ROUTES -> offerBestOf(recentReplicas());
            case TRACKER_ROUTES -> offerBestOf(trackersReplicas());
            case OWNER -> offerOwner();
            case ACTIVE_REPLICAS ->
                ownership().members().stream()
                        .filter(storage -> storage.status() == Status.ACTIVE && storage.readable())
                        .forEach(this::offer);
            case OTHER_MEMBERS -> ownership().members().forEach(this::offer);
        }
        return true;
    }

    @Override
    protected Lease<FastDfsConnection> acquire(Duration maxWait) throws IOException {
        Lease<FastDfsConnection> lease = super.acquire(maxWait);
        try {
            if (hasShortTimeout()) {
                lease.get().useShortTimeout();
            }
            if (ownChange != null || mutable != null) {
                checkFreshness(lease.get());
            }
            return lease;
        } catch (Throwable e) {
            new Borrowed<>(lease).close();
            throw e;
        }
    }

    @Override
    Lease<FastDfsConnection> acquire(Route route, Duration maxWait) throws IOException {
        return replicas.size() < 2
                ? super.acquire(route, maxWait)
                : cluster.reads.acquire(route, notFailed(replicas), maxWait, this::switchTo);
    }

    /** Borrows a connection to the next storage for a download, or throws the final exception. */
    public StorageRead open() throws IOException {
        Borrowed<FastDfsConnection> borrowed = borrow();
        return new StorageRead(cluster.reads, current(), notFailed(replicas), borrowed);
    }

    /** This read's storage has the file. It is another than the current one if a hedge won. */
    public void answeredBy(StorageRead read) {
        switchTo(read.route());
        ReadRoutes.Answer answer = trackersAnswer;
        if (answer != null && answer.routes().contains(current())) {
            cluster.readRoutes.remember(id, answer, route -> cluster.isSource(route.advertised(), id));
        }
    }

    /** Up to this many responsive storages that may each serve a part of the file, the least loaded first. */
    public List<Route> bestReplicas(int most) {
        List<Route> best = new ArrayList<>();
        if (cluster.hasReplicas(id.group())) {
            List<Route> recent = recentReplicas();
            List<Route> left = cluster.reads.responsive(recent.isEmpty() ? trackersReplicas() : recent);
            for (Route route; best.size() < most && (route = cluster.reads.choose(left)) != null; ) {
                left.remove(route);
                best.add(route);
            }
        }
        return best;
    }

    @Override
    Next onFailure(IOException failure, Next usual) {
        Next next = super.onFailure(failure, usual);
        if (failure instanceof SocketTimeoutException && hasShortTimeout()) {
            tryCurrentLast();
        }
        throwIfProvenAbsent();
        return next;
    }

    @Override
    protected FastDfsException finalException(@Nullable IOException lastFailure, boolean outcomeUnknown) {
        Ownership group = ownership();
        // Corruption says more than any other failure.
        Optional<IOException> decisive = failures().values().stream()
                .filter(failure -> !ErrorStatusException.is(failure, ErrorStatusException.NOT_FOUND))
                .max(Comparator.comparing(failure -> failure instanceof Verifier.Mismatch));
        if (decisive.isEmpty()) {
            return call.unavailable(group.whyIncomplete(), null);
        }
        String advice = group.members().stream()
                .filter(storage -> storage.status() != Status.ACTIVE && !misses(storage))
                .findFirst()
                .map(storage ->
                        "; " + storage.address() + " is " + storage.status() + ". " + group.removalAdvice(storage))
                .orElse("");
        return summary(decisive.get(), advice);
    }

    /** While there is a replica to turn to, a frozen storage has only {@code connect-timeout} to begin its reply. */
    private boolean hasShortTimeout() {
        return id.kind() == FileId.Kind.ORDINARY && !isOnLastResorts() && cluster.hasReplicas(id.group());
    }

    private List<Route> recentReplicas() {
        return takesAnyCopy && trackersAnswer == null ? cluster.readRoutes.find(id) : List.of();
    }

    private List<Route> trackersReplicas() {
        if (takesAnyCopy && trackersAnswer == null) {
            try {
                trackersAnswer = cluster.trackers.forRead(call, id, cluster.hasReplicas(id.group()));
            } catch (ErrorStatusException noneActive) {
                // The list of the group tells whether it is unknown or down.
            }
        }
        return trackersAnswer == null ? List.of() : trackersAnswer.routes();
    }

    private void offerBestOf(List<Route> routes) {
        replicas = routes;
        List<Route> left = notFailed(routes);
        Route best = left.size() == 1 ? left.get(0) : cluster.reads.choose(left);
        if (best != null) {
            offer(best);
        }
    }

    private void offerOwner() {
        ownership = cluster.owners.of(call, id);
        freshness = new Freshness(cluster, call, id, ownership, ownChange, mutable);
        throwIfProvenAbsent();
        StorageInfo owner = ownership().owner();
        if (owner != null && (owner.readable() || !takesAnyCopy)) {
            offer(owner);
        }
    }

    private void offer(StorageInfo storage) {
        offer(cluster.route(ownership(), storage));
    }

    private void checkFreshness(FastDfsConnection connection) throws IOException {
        Ownership group = ownership();
        StorageInfo storage = group.members().stream()
                .filter(member -> member.address().equals(current().advertised()))
                .findFirst()
                .orElseThrow();
        StorageInfo owner = group.owner();
        freshness()
                .check(
                        storage,
                        connection,
                        owner != null && (misses(owner) || failureOf(owner) instanceof Freshness.StaleCopy));
    }

    private void throwIfProvenAbsent() {
        Ownership group = ownership;
        if (group == null) {
            return;
        }
        if ((group.isComplete() && group.members().stream().allMatch(this::misses))
                || group.members().stream()
                        .anyMatch(storage -> misses(storage) && freshness().provesAbsence(storage))) {
            call.goesTo(current().address());
            throw call.notFound();
        }
    }

    private boolean misses(StorageInfo storage) {
        IOException failure = failureOf(storage);
        return failure != null && ErrorStatusException.is(failure, ErrorStatusException.NOT_FOUND);
    }

    private @Nullable IOException failureOf(StorageInfo storage) {
        return failures().entrySet().stream()
                .filter(attempt -> attempt.getKey().isSameStorage(cluster.route(ownership(), storage)))
                .map(Map.Entry::getValue)
                .reduce((earlier, later) -> later)
                .orElse(null);
    }

    private Ownership ownership() {
        return Objects.requireNonNull(ownership);
    }

    private Freshness freshness() {
        return Objects.requireNonNull(freshness);
    }
}
