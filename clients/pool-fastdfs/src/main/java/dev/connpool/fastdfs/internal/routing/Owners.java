package dev.connpool.fastdfs.internal.routing;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Trackers.Listing;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Finds a file's {@link Ownership}, and whether the tracker's list of its group is complete.
 *
 * <p>A tracker that starts with an empty data folder lists only the storages that have registered so far, and does not tell
 * that it lost its data. It tells only whether it has <em>settled</em>: run for five minutes, in which every live storage
 * registers. Until then a list is complete only if it has every member of a settled one, or the group was under five
 * minutes old when this client first listed it.
 */
public final class Owners {
    private static final long FRESH = TimeUnit.SECONDS.toNanos(1);
    private static final Duration SETTLING = Duration.ofMinutes(5);
    private static final Comparator<StorageInfo> SENIORITY =
            Comparator.comparing(StorageInfo::joined).thenComparing(StorageInfo::id);

    private final Cluster cluster;

    /** The ids of each group's members, as all listings so far had them. */
    private final Map<String, Set<String>> seenMembers = new ConcurrentHashMap<>();

    private final Set<String> listedWhenSettled = ConcurrentHashMap.newKeySet();

    /** When each group was first listed, by its latest heartbeat. */
    private final Map<String, Instant> firstListed = new ConcurrentHashMap<>();

    Owners(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Who owns the file. A listing of the last second will do if the tracker still names the file's source. */
    public Ownership of(OperationContext call, FileId id) {
        Ownership known = call.ownershipOf(id);
        if (known != null && isFresh(known.listing())) {
            return known;
        }
        Listing recent = cluster.lastListing(id.group());
        if (recent != null && isFresh(recent) && isCompleteFor(recent, id)) {
            Optional<StorageInfo> source = source(recent.members(), id)
                    .filter(storage -> storage.status() == Status.ACTIVE && storage.writable())
                    .filter(storage -> wasThereFor(storage, id) && takesUpdates(call, storage, id));
            if (source.isPresent()) {
                return call.remember(id, new Ownership(recent, source.get(), true, true));
            }
        }
        return current(call, id);
    }

    /** Who owns the file, by a new listing. */
    public Ownership current(OperationContext call, FileId id) {
        Listing listing = cluster.list(call, id.group())
                .map(listed -> isCompleteFor(listed, id) ? listed : confirmed(call, listed))
                .orElseGet(() -> cluster.trackers.emptyListing(id.group()));
        List<StorageInfo> members = listing.members();
        boolean isComplete = !members.isEmpty() && isCompleteFor(listing, id);
        Optional<StorageInfo> source = source(members, id);
        Optional<StorageInfo> owner =
                source.isEmpty() && isComplete ? members.stream().min(SENIORITY) : source;
        boolean isOriginal = source.isPresent() && wasThereFor(source.get(), id);
        return call.remember(id, new Ownership(listing, owner.orElse(null), isOriginal, isComplete));
    }

    /** The listing, or if that may lack members and a tracker has settled, that tracker's. */
    Listing confirmed(OperationContext call, Listing listing) {
        String group = listing.group();
        if (listedWhenSettled.contains(group) && hasAllSeenMembers(listing)) {
            return listing;
        }
        try {
            Listing settled = cluster.remember(cluster.trackers.storagesOnceSettled(call, group));
            seenMembers(group).retainAll(memberIds(settled));
            listedWhenSettled.add(group);
            return settled;
        } catch (ErrorStatusException justStarted) {
            return listing;
        }
    }

    void note(Listing listing) {
        Set<String> seen = seenMembers(listing.group());
        listing.storages().stream().filter(StorageInfo::hasLeft).forEach(storage -> seen.remove(storage.id()));
        seen.addAll(memberIds(listing));
        listing.members().stream()
                .map(StorageInfo::lastHeartbeat)
                .filter(Instant.EPOCH::isBefore)
                .max(Comparator.naturalOrder())
                .ifPresent(now -> firstListed.putIfAbsent(listing.group(), now));
    }

    static boolean isSource(StorageInfo storage, FileId id) {
        String source = FileNames.source(id);
        return storage.id().equals(source) || storage.address().host().equals(source);
    }

    private boolean isCompleteFor(Listing listing, FileId id) {
        if (!hasAllSeenMembers(listing)) {
            return false;
        }
        return listedWhenSettled.contains(listing.group())
                || (isNew(listing)
                        && source(listing.storages(), id).isPresent()
                        && listing.members().stream().anyMatch(storage -> wasThereFor(storage, id)));
    }

    /** A new group's tracker has just started for the first time, unless a storage has heard from one that is not listed. */
    private boolean isNew(Listing listing) {
        List<StorageInfo> storages = listing.storages();
        if (storages.size() == 1 && storages.get(0).lastReceived().isAfter(Instant.EPOCH)) {
            return false;
        }
        Instant since = firstListed.getOrDefault(listing.group(), Instant.MAX).minus(SETTLING);
        return storages.stream()
                .allMatch(storage -> storage.hasLeft() || storage.joined().isAfter(since));
    }

    private boolean isFresh(Listing listing) {
        return cluster.connections.scheduler.nanoTime() - listing.askedAt() < FRESH;
    }

    private boolean hasAllSeenMembers(Listing listing) {
        return memberIds(listing).containsAll(seenMembers(listing.group()));
    }

    private Set<String> seenMembers(String group) {
        return seenMembers.computeIfAbsent(group, key -> ConcurrentHashMap.newKeySet());
    }

    private boolean takesUpdates(OperationContext call, StorageInfo storage, FileId id) {
        try {
            return cluster.trackers.forUpdate(call, id).advertised().equals(storage.address());
        } catch (ErrorStatusException noneActive) {
            return false;
        }
    }

    private static List<String> memberIds(Listing listing) {
        return listing.members().stream().map(StorageInfo::id).toList();
    }

    private static Optional<StorageInfo> source(List<StorageInfo> storages, FileId id) {
        return storages.stream().filter(storage -> isSource(storage, id)).findFirst();
    }

    /** False for a storage that was added or rebuilt after the upload, and so has only what others gave it. */
    private static boolean wasThereFor(StorageInfo storage, FileId id) {
        return !storage.joined().isAfter(id.created());
    }
}
