package dev.connpool.fastdfs.internal.routing;

import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Trackers.Listing;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which storage owns a file, as one listing of its group tells.
 *
 * <p>A storage passes its own changes on in order, but nothing orders the changes of two storages. So all changes to a
 * file, its metadata and its slaves go to one storage, the owner. That is the file's source, whether it is up or not.
 * Once the source has left the group or its address, it is the longest-standing member, which every client agrees on.
 *
 * @param listing the group, with no storages if the tracker does not know it
 * @param owner null if the tracker has just started and the source may yet register
 * @param isOriginal whether the owner is the source, with the disk that took the upload, and so has every change
 * @param isComplete false if storages that hold the file may be missing from the listing; see {@link Owners}
 */
public record Ownership(Listing listing, @Nullable StorageInfo owner, boolean isOriginal, boolean isComplete) {
    /** Stands for the original owner in {@link #identity}, which an upload knows without a listing. */
    public static final String ORIGINAL = "source";

    public List<StorageInfo> members() {
        return listing.members();
    }

    public List<StorageInfo> membersOwnerFirst() {
        return members().stream()
                .sorted(Comparator.comparing(storage -> !isOwner(storage)))
                .toList();
    }

    /** For the changes that must first look at every copy. */
    public void requireComplete(OperationContext call) {
        if (!isComplete) {
            throw call.unavailable(whyIncomplete(), null);
        }
    }

    /** True also if the listing may lack them. */
    public boolean hasReplicas() {
        return members().size() > 1 || !isComplete;
    }

    boolean isOwner(StorageInfo storage) {
        return storage.equals(owner);
    }

    /** Whether this storage's "no such file" is proof by itself. */
    boolean hasEveryChange(StorageInfo storage) {
        return isOriginal && isOwner(storage) && storage.status() == Status.ACTIVE;
    }

    /** Names a storage together with its disk, so that it differs after a rebuild. */
    public String identity(StorageInfo storage) {
        return isOriginal && isOwner(storage) ? ORIGINAL : storage.id() + "@" + storage.joined();
    }

    /** The owner, if it can take a change. A delete may go to a read-only one, where replication would bring it anyway. */
    public StorageInfo ownerForChange(OperationContext call, boolean isDelete) {
        if (owner == null) {
            throw call.unavailable(whyIncomplete(), null);
        }
        String subject = (isOriginal ? "its source " : "the storage that now takes its changes, ") + owner.address();
        String danger = ", and a change on a replica could make the copies differ for good";
        if (owner.status() != Status.ACTIVE) {
            throw call.unavailable(
                    subject + " is down (" + owner.status() + ")" + danger + ". " + removalAdvice(owner), null);
        }
        if (!owner.writable() && !isDelete) {
            throw call.unavailable(subject + " is read-only" + danger, null);
        }
        return owner;
    }

    String whyIncomplete() {
        return listing.storages().isEmpty()
                ? "the tracker knows no group " + listing.group() + ": its storages have not registered, or the id is "
                        + "from another cluster"
                : "the tracker started under 5 minutes ago, and storages that hold the file may not have registered yet";
    }

    String removalAdvice(StorageInfo storage) {
        return "If it is gone for good, remove it with: fdfs_monitor client.conf delete " + listing.group() + " "
                + storage.id();
    }
}
