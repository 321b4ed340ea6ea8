package dev.connpool.fastdfs.internal.routing;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.FileInfo;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.OwnChanges.Part;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the newest copy of a file whose source is gone. A replica dates its copy by the last change that it received, in
 * seconds. Copies that this does not order are waited for.
 */
final class NewestCopy {
    /** A storage that is being filled has only what the others gave it. */
    private static final Set<Status> FILLING =
            EnumSet.of(Status.INIT, Status.WAIT_SYNC, Status.SYNCING, Status.RECOVERY);

    private final Cluster cluster;
    private final OperationContext call;
    private final Ownership ownership;
    private final FileId id;
    private final Part part;
    private final Copies copies;
    private final Map<StorageInfo, Version> versions = new HashMap<>();
    private Version newest = Version.NONE;

    NewestCopy(Cluster cluster, OperationContext call, Ownership ownership, FileId id, Part part) {
        this.cluster = cluster;
        this.call = call;
        this.ownership = ownership;
        this.id = id;
        this.part = part;
        this.copies = new Copies(cluster, call, ownership, id);
    }

    /** When a copy last changed, and its size or the digest of its metadata. Cleared metadata has no time. */
    private record Version(Instant modified, long value) {
        static final Version NONE = new Version(Instant.MIN, 0);

        boolean isOrderedWith(Version other) {
            return value == other.value || !(modified.equals(other.modified) || modified.equals(Instant.MIN));
        }
    }

    private record Match(FileId id, Version version, List<String> storages) {}

    /** The latest copies that were found equal. Comparing them reads the whole file, which is too much for every read. */
    static final class Matches {
        private static final int CAPACITY = 1024;

        private final Set<Match> oldestFirst = new LinkedHashSet<>();

        private synchronized boolean contains(Match match) {
            return oldestFirst.contains(match);
        }

        private synchronized void add(Match match) {
            if (oldestFirst.add(match) && oldestFirst.size() > CAPACITY) {
                oldestFirst.remove(oldestFirst.iterator().next());
            }
        }
    }

    /** The members whose copy is older than another's. The call is {@code Unavailable} if that cannot be told. */
    Set<StorageInfo> outdated() {
        ownership.requireComplete(call);
        copies.require(UpdatePlan.SOURCE_IS_GONE, () -> {
            askVersions();
            return part == Part.CONTENT ? newestHaveSameBytes() : areOrdered();
        });
        return versions.keySet().stream().filter(storage -> !isNewest(storage)).collect(Collectors.toSet());
    }

    private void askVersions() {
        versions.clear();
        for (StorageInfo storage : ownership.members()) {
            if (!FILLING.contains(storage.status())) {
                copies.ask(storage, connection -> version(connection.useShortTimeout()))
                        .ifPresent(version -> versions.put(storage, version));
            }
        }
        newest = versions.values().stream()
                .max(Comparator.comparing(Version::modified).thenComparingLong(Version::value))
                .orElse(Version.NONE);
    }

    private boolean areOrdered() {
        return versions.values().stream()
                .allMatch(one -> versions.values().stream().allMatch(one::isOrderedWith));
    }

    /** A modify may change neither the second nor the size. */
    private boolean newestHaveSameBytes() {
        List<StorageInfo> tied =
                ownership.members().stream().filter(this::isNewest).toList();
        Match match =
                new Match(id, newest, tied.stream().map(ownership::identity).toList());
        if (tied.size() < 2 || id.kind() != FileId.Kind.APPENDER || cluster.matches.contains(match)) {
            return true;
        }
        boolean same = copies.haveSameContent(tied);
        if (same) {
            cluster.matches.add(match);
        }
        return same;
    }

    private boolean isNewest(StorageInfo storage) {
        Version version = versions.get(storage);
        return version != null && (part == Part.CONTENT ? version.equals(newest) : version.value() == newest.value());
    }

    private Version version(FastDfsConnection connection) throws IOException {
        if (part == Part.CONTENT) {
            FileInfo info = connection.storage().info(id);
            return new Version(info.modified(), info.size());
        }
        int digest = Copies.digest(connection.storage().metadata(id));
        return new Version(new Evidence.MetadataDigest(digest).lastChanged(connection, id), digest);
    }
}
