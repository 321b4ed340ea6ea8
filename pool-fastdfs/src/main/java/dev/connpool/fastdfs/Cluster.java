package dev.connpool.fastdfs;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.Trackers.Listing;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** The parts that every call works with, and what the trackers last said of each group's storages. */
final class Cluster {
    private static final Pattern BEFORE_REGENERATE = Pattern.compile("[1-5]\\..*|6\\.0[01]");

    final Connections connections;
    final Trackers trackers;
    final Verifier verifier;
    final Spool spool;
    final Placements placements;
    final ReadRoutes readRoutes = new ReadRoutes();

    private final Map<String, List<StorageInfo>> lastListed = new ConcurrentHashMap<>();

    Cluster(Connections connections, Trackers trackers, Verifier verifier, Spool spool) {
        this.connections = connections;
        this.trackers = trackers;
        this.verifier = verifier;
        this.spool = spool;
        this.placements = new Placements(trackers);
    }

    /** Asks a tracker for a group's storages; empty if there is no such group. */
    Optional<Listing> list(Call call, String group) {
        try {
            Listing listing = trackers.storages(call, group);
            lastListed.put(group, listing.storages());
            return Optional.of(listing);
        } catch (Refusal refusal) {
            if (refusal.status != Refusal.NOT_FOUND) {
                throw call.typed(refusal, refusal.getMessage());
            }
            lastListed.remove(group);
            return Optional.empty();
        }
    }

    List<GroupInfo> groups(Call call) {
        try {
            return trackers.groups(call);
        } catch (Refusal refusal) {
            throw call.unavailable(refusal.getMessage(), null);
        }
    }

    /** Whether the storage is known, without asking, to be the one that first stored the file. */
    boolean isSource(ServerAddress advertised, FileId id) {
        String source = id.source();
        if (advertised.host().equals(source)) {
            return true;
        }
        for (StorageInfo storage : lastListed.getOrDefault(id.group(), List.of())) {
            if (storage.id().equals(source) && storage.address().equals(advertised)) {
                return true;
            }
        }
        return false;
    }

    boolean usesTrunkFiles() {
        return lastListed.values().stream().flatMap(List::stream).anyMatch(StorageInfo::trunkServer);
    }

    boolean hasReplicas(String group) {
        return lastListed.getOrDefault(group, List.of()).size() > 1;
    }

    /** The file's source, up or down, unless it has left the group. */
    Optional<StorageInfo> source(Listing listing, FileId id) {
        return listing.storages().stream()
                .filter(storage -> storage.status() != Status.DELETED && storage.status() != Status.IP_CHANGED)
                .filter(storage -> isSource(storage.address(), id))
                .findFirst();
    }

    /** Whether the whole group is 6.02 or newer. An older replica would not follow the renaming. */
    boolean canRegenerate(Call call, String group) {
        if (!lastListed.containsKey(group)) {
            list(call, group);
        }
        return lastListed.getOrDefault(group, List.of()).stream()
                .filter(storage -> storage.status() != Status.DELETED)
                .noneMatch(
                        storage -> BEFORE_REGENERATE.matcher(storage.version()).matches());
    }
}
