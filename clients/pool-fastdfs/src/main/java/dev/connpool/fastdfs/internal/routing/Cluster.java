package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.GroupInfo;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Trackers.Listing;
import dev.connpool.fastdfs.internal.transfer.Spool;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The parts that every call works with, and what the trackers last said of each group's storages. */
public final class Cluster {
    private static final Pattern BEFORE_REGENERATE = Pattern.compile("[1-5]\\..*|6\\.0[01]");

    public final Connections connections;
    public final Trackers trackers;
    public final Verifier verifier;
    public final Spool spool;
    final Placements placements;
    final ReadRoutes readRoutes;
    public final ReadBalancer reads;
    public final OwnChanges ownChanges;
    public final FileLocks locks;
    public final Owners owners = new Owners(this);
    final ReplicationProgress progress = new ReplicationProgress();
    final NewestCopy.Matches matches = new NewestCopy.Matches();

    private final Map<String, Listing> lastListed = new ConcurrentHashMap<>();

    private volatile boolean usesTrunkFiles = true;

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
        usesTrunkFiles = trackers.usesTrunkFiles(call);
        return groups(call).stream()
                .flatMap(group -> list(call, group.name()).stream())
                .map(listing -> owners.confirmed(call, listing))
                .toList();
    }

    @Nullable
    Listing lastListing(String group) {
        return lastListed.get(group);
    }

    Route route(Ownership ownership, StorageInfo storage) {
        return trackers.route(ownership.listing().tracker(), storage.address(), 0);
    }

    /** Whether the storage is known, without asking, to be the one that first stored the file. */
    boolean isSource(ServerAddress advertised, FileId id) {
        return advertised.host().equals(FileNames.source(id))
                || lastMembers(id.group()).stream()
                        .anyMatch(storage -> storage.address().equals(advertised) && Owners.isSource(storage, id));
    }

    /** True also until a tracker has told. */
    public boolean usesTrunkFiles() {
        return usesTrunkFiles;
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

    Listing remember(Listing listing) {
        lastListed.put(listing.group(), listing);
        owners.note(listing);
        progress.note(listing);
        return listing;
    }

    private List<StorageInfo> lastMembers(String group) {
        Listing listing = lastListed.get(group);
        return listing == null ? List.of() : listing.members();
    }
}
