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
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where to read a file. Content that never changes comes from the best of the replicas that a tracker names, or has named
 * in the last second. All
 * else, and whatever those cannot serve, comes from the file's {@linkplain Ownership owner} and then from the replicas.
 *
 * <p>If this client has changed the file, a copy must show that change. "Not found" needs the word of the source, or of
 * every member of the group. A file's age and a replica's sync time are no evidence: a backlog can have any length, and
 * the tracker leaves a dead source out of the sync time.
 */
public final class ReadPlan extends Plan {
    private final FileId id;
    private final @Nullable Change ownChange;
    private final boolean takesAnyCopy;
    /** The storages that have the file, if any copy will do. */
    private List<Route> replicas = List.of();

    private ReadRoutes.@Nullable Answer trackersAnswer;
    private @Nullable Ownership ownership;

    private ReadPlan(
            Cluster cluster, OperationContext call, FileId id, @Nullable Change ownChange, boolean isImmutable) {
        super(cluster, call);
        this.id = id;
        this.ownChange = ownChange;
        this.takesAnyCopy = isImmutable && ownChange == null;
        // Only a slave's name can come back after a delete.
        if (ownChange != null && ownChange.isDelete() && id.kind() != FileId.Kind.SLAVE) {
            throw call.notFound();
        }
    }

    public static ReadPlan forContent(Cluster cluster, OperationContext call, FileId id) {
        return new ReadPlan(
                cluster, call, id, cluster.ownChanges.find(id, Part.CONTENT), id.kind() == FileId.Kind.ORDINARY);
    }

    /** For whether a file exists, which of this client's changes only a delete bears on. */
    public static ReadPlan forExistence(Cluster cluster, OperationContext call, FileId id) {
        Change change = cluster.ownChanges.find(id, Part.CONTENT);
        return new ReadPlan(cluster, call, id, change != null && change.mayBeDelete() ? change : null, false);
    }

    /** For a file's size and time. */
    public static ReadPlan forState(Cluster cluster, OperationContext call, FileId id) {
        return new ReadPlan(cluster, call, id, cluster.ownChanges.find(id, Part.CONTENT), false);
    }

    public static ReadPlan forMetadata(Cluster cluster, OperationContext call, FileId id) {
        return new ReadPlan(cluster, call, id, cluster.ownChanges.find(id, Part.METADATA), false);
    }

    @Override
    boolean offerStage(int stage) {
        switch (stage) {
            case 0 -> offerBestOf(recentReplicas());
            case 1 -> offerBestOf(trackersReplicas());
            case 2 -> offerOwner();
            case 3 -> offerReplicas();
            case 4 -> offerTheRest();
            default -> {
                return false;
            }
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
            if (ownChange != null && !shows(ownChange, lease.get())) {
                throw new StaleCopy();
            }
            return lease;
        } catch (Throwable e) {
            new Borrowed<>(lease).close();
            throw e;
        }
    }

    @Override
    Lease<FastDfsConnection> acquire(Route route, Duration maxWait) throws IOException {
        if (replicas.size() < 2) {
            return super.acquire(route, maxWait);
        }
        if (cluster.reads.isTurningOver(route)) {
            return cluster.reads.acquire(route, maxWait);
        }
        try (BorrowRace race = new BorrowRace(cluster.connections, route, maxWait)) {
            switchTo(cluster.reads.awaitConnection(race, route, notFailed(replicas)));
            return race.take();
        }
    }

    /** Borrows a connection to the next storage for a download, or throws the final exception. */
    public StorageRead open() throws IOException {
        Borrowed<FastDfsConnection> borrowed = borrow();
        return cluster.reads.open(current(), borrowed);
    }

    /** Sends the request, and returns the read that answered it. If that is another replica's, this one is closed. */
    public StorageRead send(StorageRead read, StorageRead.Request request) throws IOException {
        if (replicas.size() < 2) {
            read.send(request);
            return read;
        }
        return cluster.reads.send(read, request, notFailed(replicas));
    }

    /** Goes on with the storage of this read. */
    public void answeredBy(StorageRead read) {
        switchTo(read.route());
    }

    /** Up to this many responsive storages that may each serve a part of the file, the least loaded first. */
    public List<Route> bestReplicas(int most) {
        List<Route> best = new ArrayList<>();
        if (cluster.hasReplicas(id.group())) {
            List<Route> recent = recentReplicas();
            List<Route> left =
                    new ArrayList<>(cluster.reads.responsive(recent.isEmpty() ? trackersReplicas() : recent));
            for (Route route; best.size() < most && (route = cluster.reads.choose(left)) != null; ) {
                left.remove(route);
                best.add(route);
            }
        }
        return best;
    }

    /** The current storage has the file. */
    public void served() {
        ReadRoutes.Answer answer = trackersAnswer;
        if (answer != null && answer.routes().contains(current())) {
            cluster.readRoutes.remember(id, answer, route -> cluster.isSource(route.advertised(), id));
        }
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

    /** While there is a replica to turn to, a frozen storage holds a read up only for {@code connect-timeout}. */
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
        ownership = cluster.ownership(call, id);
        throwIfProvenAbsent();
        StorageInfo owner = ownership().owner();
        if (owner != null && (owner.readable() || !takesAnyCopy)) {
            offer(owner);
        }
    }

    private void offerReplicas() {
        ownership().members().stream()
                .filter(storage -> storage.status() == Status.ACTIVE && storage.readable())
                .forEach(this::offer);
    }

    /** A storage that is write-only, or that the tracker has lost, may hold the only copy. */
    private void offerTheRest() {
        ownership().members().forEach(this::offer);
    }

    private void offer(StorageInfo storage) {
        offer(cluster.route(ownership(), storage));
    }

    /** Whether the current storage's copy is known to have this client's change. */
    private boolean shows(Change change, FastDfsConnection connection) throws IOException {
        Ownership group = ownership();
        StorageInfo storage = group.members().stream()
                .filter(member -> member.address().equals(current().advertised()))
                .findFirst()
                .orElseThrow();
        if (took(storage, change)) {
            return true;
        }
        Evidence evidence = change.evidence();
        if (group.isOwner(storage)) {
            // The storage that took the change is gone, and the change may have been lost with it.
            return change.storage() == null
                    || !cluster.ownChanges.isRecent(change)
                    || evidence.isOn(connection, id)
                    || evidence.lastChanged(connection, id).isAfter(cluster.ownChanges.timeOf(change));
        }
        // Even weak evidence is looked for, since a miss counts towards "not found".
        return evidence.isOn(connection, id) && evidence.isConclusive();
    }

    private boolean took(StorageInfo storage, Change change) {
        return ownership().identity(storage).equals(change.storage());
    }

    private void throwIfProvenAbsent() {
        Ownership group = ownership;
        if (group == null || !group.isComplete()) {
            return;
        }
        if (group.members().stream().allMatch(this::misses)
                || group.members().stream().anyMatch(storage -> misses(storage) && isBelieved(storage))) {
            call.goesTo(current().address());
            throw call.notFound();
        }
    }

    private boolean isBelieved(StorageInfo storage) {
        return ownership().hasEveryChange(storage)
                || (ownChange != null && ownChange.isDelete() && took(storage, ownChange));
    }

    private boolean misses(StorageInfo storage) {
        Route route = cluster.route(ownership(), storage);
        return failures().entrySet().stream()
                .anyMatch(attempt -> attempt.getKey().address().equals(route.address())
                        && ErrorStatusException.is(attempt.getValue(), ErrorStatusException.NOT_FOUND));
    }

    private Ownership ownership() {
        return Objects.requireNonNull(ownership);
    }

    /** A storage has the file, but perhaps as it was before this client changed it. */
    public static final class StaleCopy extends IOException {
        StaleCopy() {
            super("its copy may lack this client's last change to the file");
        }
    }
}
