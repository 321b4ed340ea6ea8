package dev.connpool.fastdfs.internal.routing;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which storage owns a file, as one listing of its group tells.
 *
 * <p>A storage passes its own changes on in order, but nothing orders the changes of two storages. So all changes to a
 * file, its metadata and its slaves go to one storage, the owner. That is the file's source, whether it is up or not.
 * Once the source has left the group or its address, it is the longest-standing member, which every client agrees on.
 *
 * @param owner null if the source is not listed and may yet register
 * @param isOriginal whether the owner is the source, with the disk that took the upload, and so has every change
 * @param isComplete false if storages that hold the file may be missing from the listing
 */
public record Ownership(
        FileId id, Listing listing, @Nullable Member owner, boolean isOriginal, boolean isComplete) {
    /** Stands for the original owner in {@link #identity}, which an upload knows without a listing. */
    static final String ORIGINAL = "source";

    private static final Comparator<Member> SENIORITY = Comparator.comparing(
            Member::info, Comparator.comparing(StorageInfo::joined).thenComparing(StorageInfo::id));

    /** A listing that is not {@code current} may be from before the file's source joined. */
    static Ownership of(Listing listing, FileId id, boolean isCurrent) {
        List<Member> members = listing.members();
        Member source = listing.sourceOf(id);
        if (source != null) {
            boolean isOriginal = wasThereFor(source, id);
            boolean isComplete = listing.isComplete()
                    || (listing.isNew() && members.stream().anyMatch(member -> wasThereFor(member, id)));
            return new Ownership(id, listing, source, isOriginal, isComplete);
        }
        boolean isComplete = listing.isComplete()
                && !members.isEmpty()
                && (isCurrent
                        || Listing.isLongBefore(id.created(), listing.time())
                        || listing.sourceHasLeft(id, anyway -> true));
        return new Ownership(id, listing, isComplete ? Collections.min(members, SENIORITY) : null, false, isComplete);
    }

    public List<Member> members() {
        return listing.members();
    }

    public List<Member> membersOwnerFirst() {
        List<Member> members = new ArrayList<>(members());
        members.sort(Comparator.comparing(member -> !member.equals(owner)));
        return members;
    }

    Optional<Member> find(Predicate<Member> which) {
        return members().stream().filter(which).findFirst();
    }

    Member memberAt(Route route) {
        return find(member -> member.route().equals(route)).orElseThrow();
    }

    boolean isFarBehind(Member member) {
        return member.isFilling() || (owner != null && !member.equals(owner) && listing.isFarBehind(member, owner));
    }

    /** Whether the owner was not heard from once it had time to pass on all that it stored then. */
    boolean mayBePassingOn(Instant stored) {
        return owner != null && stored.plusSeconds(3).isAfter(owner.info().lastHeartbeat());
    }

    /** For the changes that must first look at every copy. */
    public void requireComplete(OperationContext call) {
        if (!isComplete) {
            throw call.unavailable(whyIncomplete(), null);
        }
    }

    /** Whether the owner is up and takes changes. */
    boolean isAsUsual() {
        return owner != null && owner.route().isActive() && owner.info().writable();
    }

    /** True also if the listing may lack them. */
    public boolean hasReplicas() {
        return members().size() > 1 || !isComplete;
    }

    /** Whether the whole group is 6.02 or newer. An older replica would not follow the renaming. */
    public boolean canRegenerate() {
        return members().stream().noneMatch(member -> member.isOlderThan("6.02"));
    }

    /** Whether the source lives on under another address. Any member may then be the one with the last changes. */
    public boolean sourceHasMoved() {
        return !isOriginal && listing.sourceHasLeft(id, Status.IP_CHANGED::equals);
    }

    /** Names a storage together with its disk, so that it differs after a rebuild. */
    String identity(Member member) {
        return isOriginal && member.equals(owner)
                ? ORIGINAL
                : member.info().id() + "@" + member.info().joined();
    }

    /** The owner, if it may take a change. A delete may go to a read-only one, where replication would bring it anyway. */
    public Member ownerForChange(OperationContext call, boolean isDelete) {
        if (owner == null) {
            throw call.unavailable(whyIncomplete(), null);
        }
        if (owner.isFilling()) {
            throw call.unavailable(whyNoChange("not ready (" + owner.info().status() + ")"), null);
        }
        if (!owner.info().writable() && !isDelete) {
            throw call.unavailable(whyNoChange("read-only"), null);
        }
        return owner;
    }

    String whyNoChange(String state) {
        return (isOriginal ? "its source " : "the storage that now takes its changes, ")
                + Objects.requireNonNull(owner).route().advertised() + " is " + state
                + ", and a change on a replica could make the copies differ for good";
    }

    String whyIncomplete() {
        return members().isEmpty()
                ? "the tracker knows no group " + listing.group() + ": its storages have not registered, or the id is "
                        + "from another cluster"
                : "the tracker started under 5 minutes ago, and storages that hold the file may not have registered yet";
    }

    /** For a storage that this client cannot reach. It is empty unless the tracker has lost it too, and not the others. */
    String removalAdvice(Member unreachable) {
        if (unreachable.route().isActive() || find(it -> it.route().isActive()).isEmpty()) {
            return "";
        }
        String command = "fdfs_monitor client.conf delete " + listing.group() + " "
                + unreachable.info().id();
        return ". If " + unreachable.route().advertised() + " is gone for good, remove it with: " + command;
    }

    /** False for a storage that was added or rebuilt after the upload, and so has only what others gave it. */
    private static boolean wasThereFor(Member member, FileId id) {
        return member.info().joined().getEpochSecond() <= FileNames.epochSecond(id);
    }
}
