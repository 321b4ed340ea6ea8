package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.RecentChanges.Change;
import dev.connpool.fastdfs.internal.routing.RecentChanges.Effect;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where to read a file, in this order:
 *
 * <ol>
 *   <li>For the download of an ordinary file, the least loaded of the storages that are known to have it.
 *   <li>The file's {@linkplain Ownership owner}.
 *   <li>Any other member. Its copy must have this client's own last change, and for what can change it must not be
 *       minutes behind the owner.
 *   <li>Those that were down or silent, which are now waited for.
 * </ol>
 *
 * <p>"Not found" needs the owner's word, and that no storage within reach has the file.
 */
public final class ReadPlan implements Plan<FastDfsException> {
    /** What is read. */
    public enum Subject {
        CONTENT,
        SIZE_AND_TIME,
        METADATA,
        EXISTENCE
    }

    /** Up to this size, waking a storage costs more than sending the file. Larger ones need every link. */
    private static final int SMALL_FILE = 64 << 10;

    private final Router router;
    private final OperationContext call;
    private final FileId id;
    private final boolean canChange;
    private final boolean takesAnyCopy;
    private final boolean isMetadata;
    private @Nullable Change ownChange;
    private @Nullable Ownership ownership;
    private boolean hasSearched;

    ReadPlan(Router router, OperationContext call, FileId id, Subject subject) {
        this.router = router;
        this.call = call;
        this.id = id;
        this.ownChange = router.recent.deleteOf(id);
        // Only a slave's name can come back after a delete.
        if (ownChange != null && id.kind() != FileId.Kind.SLAVE) {
            throw call.notFound();
        }
        this.isMetadata = subject == Subject.METADATA;
        this.canChange = isMetadata || (subject != Subject.EXISTENCE && id.kind() != FileId.Kind.ORDINARY);
        this.takesAnyCopy = subject == Subject.CONTENT && !canChange;
        if (ownChange == null && canChange) {
            this.ownChange = isMetadata ? router.recent.ofMetadata(id) : router.recent.ofContent(id);
        }
    }

    @Override
    public Step next(Failures failures) {
        failures.throwIfInvalid();
        IOException last = failures.last;
        if (last != null && !(last instanceof ErrorStatusException)) {
            ownership = router.groups.currentOwnerOf(call, id);
        }
        if (takesAnyCopy) {
            Listing listing = ownership == null ? router.groups.recent(call, id) : ownership.listing();
            List<Route> holders = failures.ready(router.groups.holdersOf(call, listing, id));
            boolean hasReplicas = listing.members().size() > 1;
            if (!holders.isEmpty()) {
                Policy policy = FileNames.size(id) <= SMALL_FILE ? Policy.STICKY : Policy.LEAST_LOADED;
                return new Step(holders, policy, Wait.WHILE_BUSY, hasReplicas);
            }
        }
        if (ownership == null) {
            ownership = router.groups.ownerOf(call, id);
        }
        if (last != null) {
            throwIfMissing(ownership, failures);
        }
        handOverOwnChange(ownership);
        List<Route> routes = inOrder(ownership);
        List<Route> ready = failures.ready(routes);
        if (!ready.isEmpty()) {
            // Older storages read the whole of an appender file to tell its size.
            boolean isQuick = routes.size() > 1 && id.kind() != FileId.Kind.APPENDER;
            return new Step(ready, Policy.IN_ORDER, Wait.WHILE_BUSY, isQuick);
        }
        List<Route> left = failures.left(routes);
        if (left.isEmpty()) {
            throw failure(ownership, failures);
        }
        return Step.inOrder(left, Wait.ALWAYS);
    }

    @Override
    public void check(Loan loan) throws IOException {
        if (ownership == null || (!canChange && ownChange == null)) {
            return;
        }
        Member member = ownership.memberAt(loan.route());
        boolean isBehind = canChange && ownership.isFarBehind(member);
        if (isBehind) {
            // A miss counts towards "not found" all the same.
            loan.connection().storage().info(id);
        }
        boolean needsProof = ownChange != null && !ownChange.hasReached(member, ownership);
        boolean isReplica = !member.equals(ownership.owner());
        // A file and its metadata are passed on one after the other.
        boolean mayBeHalf = isMetadata && isReplica && ownChange == null && ownership.mayBePassingOn(id.created());
        isBehind |= mayBeHalf && loan.connection().storage().metadata(id).length == 0;
        if (isBehind || (needsProof && !Objects.requireNonNull(ownChange).isOn(loan.connection(), id))) {
            throw new IOException("its copy may lack the file's last change");
        }
    }

    Ownership ownership() {
        return Objects.requireNonNull(ownership);
    }

    /** An owner that the tracker has lost still comes first for what can change, since the tracker may have restarted. */
    private List<Route> inOrder(Ownership group) {
        List<Member> members = group.membersOwnerFirst();
        members.sort(Comparator.comparing(member -> {
            boolean isHandedOut = member.route().isActive() && (member.info().readable() || !takesAnyCopy);
            return !isHandedOut && !(canChange && member.equals(group.owner()));
        }));
        return members.stream().map(Member::route).toList();
    }

    /** No copy shows a modify, so once the storage that took it is gone, the new owner's stands if none is newer. */
    private void handOverOwnChange(Ownership group) {
        Member owner = group.owner();
        Change change = ownChange;
        if (change != null && change.effect() == Effect.MODIFIED && owner != null && change.taker(group) == null) {
            if (!change.hasReached(owner, group) && !owner.isFilling()) {
                router.copies(call, group, id).awaitOwnerIsNewest();
                ownChange = new Change(Effect.MODIFIED, 0, group.identity(owner), change.at());
            }
        }
    }

    private void throwIfMissing(Ownership group, Failures failures) {
        Member deleter = ownChange != null && ownChange.effect() == Effect.DELETED ? ownChange.taker(group) : null;
        if (deleter != null && failures.missed(deleter)) {
            throw call.notFound();
        }
        Member owner = group.owner();
        if (owner == null || !failures.missed(owner) || !(group.isOriginal() || group.isComplete())) {
            return;
        }
        List<Member> others = group.members().stream()
                .filter(member -> !failures.missed(member))
                .toList();
        if (others.isEmpty()) {
            throw call.notFound();
        }
        // A replica that has the file is usually about to get another client's delete, so it is given a moment.
        boolean searches = !hasSearched && owner.route().isActive() && !group.sourceHasMoved();
        hasSearched = true;
        if (searches && router.copies(call, group, id).awaitGoneFrom(others)) {
            throw call.notFound();
        }
    }

    private FastDfsException failure(Ownership group, Failures failures) {
        // Corruption says more than any other failure.
        Optional<IOException> decisive = failures.causes()
                .filter(cause -> !ErrorStatusException.is(cause, ErrorStatusException.NOT_FOUND))
                .max(Comparator.comparing(cause -> cause instanceof Verifier.Mismatch));
        if (decisive.isEmpty()) {
            return call.unavailable(group.whyIncomplete(), null);
        }
        Member owner = group.owner();
        return failures.toException(
                decisive.get(), owner != null && !router.isUsable(owner) ? group.removalAdvice(owner) : "");
    }
}
