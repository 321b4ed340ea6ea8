package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.GroupInfo;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Trackers.Listing;
import dev.connpool.fastdfs.internal.transfer.Spool;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** The parts that every call works with, and what the trackers last said of each group's storages. */
public final class Cluster {
    private static final Pattern BEFORE_REGENERATE = Pattern.compile("[1-5]\\..*|6\\.0[01]");
    private static final long FRESH = TimeUnit.SECONDS.toNanos(1);
    private static final int MAX_DEPARTED = 4096;
    private static final Comparator<StorageInfo> SENIORITY =
            Comparator.comparing(StorageInfo::joined).thenComparing(StorageInfo::id);

    public final Connections connections;
    public final Trackers trackers;
    public final Verifier verifier;
    public final Spool spool;
    final Placements placements;
    final ReadRoutes readRoutes;
    public final ReadBalancer reads;
    public final OwnChanges ownChanges;
    public final FileLocks locks;

    private final Map<String, Listing> lastListed = new ConcurrentHashMap<>();
    /** The sources that are known to have left their groups. A tracker stops listing them when it restarts. */
    private final Set<Source> departed = ConcurrentHashMap.newKeySet();

    /** The ids of each group's members, as all listings so far had them. */
    private final Map<String, Set<String>> seenMembers = new ConcurrentHashMap<>();

    private volatile boolean allGroupsListed;

    public Cluster(Connections connections, Trackers trackers, Verifier verifier, Spool spool) {
        this.connections = connections;
        this.trackers = trackers;
        this.verifier = verifier;
        this.spool = spool;
        this.ownChanges = new OwnChanges(connections.scheduler::nanoTime);
        this.locks = new FileLocks(connections.networkTimeout());
        this.placements = new Placements(trackers, connections.scheduler);
        this.readRoutes = new ReadRoutes(connections.scheduler::nanoTime);
        this.reads = new ReadBalancer(connections);
    }

    /** A storage as file names have it: by its id or its IP address. */
    private record Source(String group, String name) {}

    /** Asks a tracker for a group's storages; empty if there is no such group. */
    public Optional<Listing> list(OperationContext call, String group) {
        try {
            return Optional.of(remember(trackers.storages(call, group)));
        } catch (ErrorStatusException refusal) {
            if (refusal.status != ErrorStatusException.NOT_FOUND) {
                throw call.typed(refusal, refusal.getMessage());
            }
            lastListed.remove(group);
            return Optional.empty();
        }
    }

    public List<GroupInfo> groups(OperationContext call) {
        try {
            return trackers.groups(call);
        } catch (ErrorStatusException refusal) {
            throw call.unavailable(refusal.getMessage(), null);
        }
    }

    /** Asks a tracker for the storages of every group. */
    List<Listing> listAll(OperationContext call) {
        List<Listing> listings = groups(call).stream()
                .flatMap(group -> list(call, group.name()).stream())
                .toList();
        if (!listings.isEmpty()) {
            allGroupsListed = true;
        }
        return listings;
    }

    /** Who owns the file. A listing of the last second will do if the tracker still names the file's source. */
    public Ownership ownership(OperationContext call, FileId id) {
        Ownership known = call.ownershipOf(id);
        if (known != null && isFresh(known.listing())) {
            return known;
        }
        Listing recent = lastListed.get(id.group());
        if (recent != null && isFresh(recent) && !lacksSeenMember(recent)) {
            Optional<StorageInfo> source = source(recent, id)
                    .filter(storage -> storage.status() == Status.ACTIVE && storage.writable())
                    .filter(storage -> wasThereFor(storage, id) && takesUpdates(call, storage, id));
            if (source.isPresent()) {
                return call.remember(id, new Ownership(recent, source.get(), true, true));
            }
        }
        return currentOwnership(call, id);
    }

    /** Who owns the file, by a new listing. */
    public Ownership currentOwnership(OperationContext call, FileId id) {
        return call.remember(id, askForOwnership(call, id));
    }

    Route route(Ownership ownership, StorageInfo storage) {
        return trackers.route(ownership.listing().tracker(), storage.address(), 0);
    }

    /** Whether the storage is known, without asking, to be the one that first stored the file. */
    boolean isSource(ServerAddress advertised, FileId id) {
        return advertised.host().equals(FileNames.source(id))
                || lastMembers(id.group()).stream()
                        .anyMatch(storage -> storage.address().equals(advertised) && isSource(storage, id));
    }

    /** True also until every group has been listed once, since any of them may. */
    public boolean usesTrunkFiles() {
        return !allGroupsListed
                || lastListed.values().stream()
                        .flatMap(listing -> listing.storages().stream())
                        .anyMatch(StorageInfo::trunkServer);
    }

    /** Whether the group has one storage, by the word of a tracker that has run long enough to know. */
    public boolean isSurelySingle(OperationContext call, String group) {
        try {
            return trackers.storagesOnceSettled(call, group).members().size() == 1;
        } catch (ErrorStatusException justStarted) {
            return false;
        }
    }

    public boolean hasReplicas(String group) {
        return lastMembers(group).size() > 1;
    }

    /** Whether the cluster, over all groups, has more than one storage. */
    boolean hasSeveralStorages() {
        return lastListed.size() > 1 || lastListed.keySet().stream().anyMatch(this::hasReplicas);
    }

    /** Whether the whole group is 6.02 or newer. An older replica would not follow the renaming. */
    public boolean canRegenerate(OperationContext call, String group) {
        if (!lastListed.containsKey(group)) {
            list(call, group);
        }
        return lastMembers(group).stream()
                .noneMatch(
                        storage -> BEFORE_REGENERATE.matcher(storage.version()).matches());
    }

    private Ownership askForOwnership(OperationContext call, FileId id) {
        Optional<Listing> listed = list(call, id.group());
        if (listed.isEmpty()) {
            return new Ownership(trackers.emptyListing(id.group()), null, false, false);
        }
        if (isCompleteFor(listed.get(), id) && !lacksSeenMember(listed.get())) {
            return ownershipIn(listed.get(), id);
        }
        try {
            Listing complete = remember(trackers.storagesOnceSettled(call, id.group()));
            seenMembers(id.group()).retainAll(memberIds(complete));
            if (source(complete, id).isEmpty()) {
                markDeparted(id.group(), FileNames.source(id));
            }
            return ownershipIn(complete, id);
        } catch (ErrorStatusException justStarted) {
            return new Ownership(listed.get(), source(listed.get(), id).orElse(null), false, false);
        }
    }

    private boolean isFresh(Listing listing) {
        return connections.scheduler.nanoTime() - listing.askedAt() < FRESH;
    }

    private Listing remember(Listing listing) {
        lastListed.put(listing.group(), listing);
        for (StorageInfo storage : listing.storages()) {
            if (storage.hasLeft()) {
                seenMembers(listing.group()).remove(storage.id());
                markDeparted(listing.group(), storage.id());
                markDeparted(listing.group(), storage.address().host());
            } else {
                seenMembers(listing.group()).add(storage.id());
                departed.remove(new Source(listing.group(), storage.id()));
                departed.remove(new Source(listing.group(), storage.address().host()));
            }
        }
        return listing;
    }

    /** A member that is neither listed nor marked as gone has not registered with a tracker that lost its data. */
    private boolean lacksSeenMember(Listing listing) {
        return !memberIds(listing).containsAll(seenMembers(listing.group()));
    }

    private Set<String> seenMembers(String group) {
        return seenMembers.computeIfAbsent(group, key -> ConcurrentHashMap.newKeySet());
    }

    private static List<String> memberIds(Listing listing) {
        return listing.members().stream().map(StorageInfo::id).toList();
    }

    private void markDeparted(String group, String name) {
        if (departed.size() < MAX_DEPARTED) {
            departed.add(new Source(group, name));
        }
    }

    /**
     * A tracker that starts with an empty data folder lists only the storages that have registered so far. One of them
     * that is as old as the file reports the others that it knows.
     */
    private boolean isCompleteFor(Listing listing, FileId id) {
        return source(listing, id).isPresent()
                ? listing.members().stream().anyMatch(storage -> wasThereFor(storage, id))
                : departed.contains(new Source(id.group(), FileNames.source(id)));
    }

    private static Ownership ownershipIn(Listing listing, FileId id) {
        Optional<StorageInfo> source = source(listing, id);
        StorageInfo owner =
                source.or(() -> listing.members().stream().min(SENIORITY)).orElse(null);
        return new Ownership(listing, owner, source.isPresent() && wasThereFor(source.get(), id), owner != null);
    }

    private boolean takesUpdates(OperationContext call, StorageInfo storage, FileId id) {
        try {
            return trackers.forUpdate(call, id).advertised().equals(storage.address());
        } catch (ErrorStatusException noneActive) {
            return false;
        }
    }

    private List<StorageInfo> lastMembers(String group) {
        Listing listing = lastListed.get(group);
        return listing == null ? List.of() : listing.members();
    }

    private static Optional<StorageInfo> source(Listing listing, FileId id) {
        return listing.members().stream()
                .filter(storage -> isSource(storage, id))
                .findFirst();
    }

    private static boolean isSource(StorageInfo storage, FileId id) {
        String source = FileNames.source(id);
        return storage.id().equals(source) || storage.address().host().equals(source);
    }

    /** False for a storage that was added or rebuilt after the upload, and so has only what others gave it. */
    private static boolean wasThereFor(StorageInfo storage, FileId id) {
        return !storage.joined().isAfter(id.created());
    }
}
