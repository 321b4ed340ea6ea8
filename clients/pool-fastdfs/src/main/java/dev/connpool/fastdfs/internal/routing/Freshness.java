package dev.connpool.fastdfs.internal.routing;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.OwnChanges.Change;
import dev.connpool.fastdfs.internal.routing.OwnChanges.Part;
import java.io.IOException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one read from a copy that may lack a change.
 *
 * <p>A file's source has every change. Any other copy must show this client's own last change. For what can change
 * (an appender file, a slave, metadata), a replica must also have {@linkplain ReplicationProgress caught up} with an owner
 * that does not answer, and where the source is gone, no other copy may be newer.
 */
final class Freshness {
    private final Cluster cluster;
    private final FileId id;
    private final Ownership ownership;
    private final @Nullable Change ownChange;
    private final boolean canChange;
    private final Set<StorageInfo> outdated;

    /** Compares the copies if that is needed, so no connection may be held. {@code mutable} is what is read, if it can change. */
    Freshness(
            Cluster cluster,
            OperationContext call,
            FileId id,
            Ownership ownership,
            @Nullable Change ownChange,
            @Nullable Part mutable) {
        this.cluster = cluster;
        this.id = id;
        this.ownership = ownership;
        this.ownChange = ownChange;
        this.canChange = mutable != null;
        StorageInfo owner = ownership.owner();
        this.outdated = mutable == null || owner == null || ownership.isOriginal() || tookOwnChange(owner)
                ? Set.of()
                : new NewestCopy(cluster, call, ownership, id, mutable).outdated();
    }

    /**
     * Throws {@link StaleCopy} unless the storage may be read.
     *
     * @param ownerAnswered whether the owner has been found to lack the file or to have an old copy
     */
    void check(StorageInfo storage, FastDfsConnection connection, boolean ownerAnswered) throws IOException {
        StorageInfo owner = ownership.owner();
        if (owner == null && canChange) {
            throw new StaleCopy(ownership.whyIncomplete());
        }
        if (ownChange != null && !tookOwnChange(storage) && !shows(ownChange, storage, connection)) {
            throw new StaleCopy("its copy may lack this client's last change to the file");
        }
        if (outdated.contains(storage)) {
            throw new StaleCopy("another storage has a newer copy");
        }
        boolean wasCompared = ownerAnswered && !ownership.isOriginal();
        if (canChange && owner != null && !storage.equals(owner) && !wasCompared && !hasCaughtUp(storage, owner)) {
            throw new StaleCopy("its copy may lack the last changes that " + owner.address() + " took");
        }
    }

    /** Whether this storage's "no such file" is proof by itself. */
    boolean provesAbsence(StorageInfo storage) {
        return ownership.hasEveryChange(storage)
                || (ownChange != null && ownChange.isDelete() && tookOwnChange(storage));
    }

    /** An owner that has reported no change since the upload has taken none, unless it took the upload itself. */
    private boolean hasCaughtUp(StorageInfo replica, StorageInfo owner) {
        return owner.lastChange().isBefore(id.created())
                ? !ownership.isOriginal() && owner.lastHeartbeat().isAfter(id.created())
                : cluster.progress.hasCaughtUp(ownership.listing(), replica, owner);
    }

    private boolean tookOwnChange(StorageInfo storage) {
        return ownChange != null && ownership.identity(storage).equals(ownChange.storage());
    }

    private boolean shows(Change change, StorageInfo storage, FastDfsConnection connection) throws IOException {
        Evidence evidence = change.evidence();
        if (ownership.isOwner(storage) || outdated.stream().anyMatch(ownership::isOwner)) {
            // No better copy is left. The storage that took the change is gone, and may have taken the change along.
            return change.storage() == null
                    || !cluster.ownChanges.isRecent(change)
                    || evidence.isOn(connection, id)
                    || evidence.lastChanged(connection, id).isAfter(cluster.ownChanges.timeOf(change));
        }
        // Even weak evidence is looked for, since a miss counts towards "not found".
        return evidence.isOn(connection, id) && evidence.isConclusive();
    }

    /** A storage may have the file as it was before a change. */
    static final class StaleCopy extends IOException {
        StaleCopy(String reason) {
            super(reason);
        }
    }
}
