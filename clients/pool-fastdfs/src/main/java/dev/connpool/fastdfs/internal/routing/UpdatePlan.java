package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.Exchange;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.RecentChanges.Effect;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where to change a file: on its {@linkplain Ownership owner}, whatever other storage a tracker would name. Only a delete
 * may go elsewhere. A change is sent again only if it cannot have been applied, or if applying it twice does no harm.
 */
public final class UpdatePlan implements Plan<FastDfsException> {
    public enum Kind {
        DELETE,
        METADATA,
        SLAVE,
        APPEND,
        REGENERATE,
        MODIFY,
        TRUNCATE
    }

    private static final Set<Kind> NOT_REPEATABLE = EnumSet.of(Kind.SLAVE, Kind.APPEND, Kind.REGENERATE);
    private static final Set<Kind> NEEDS_APPENDER = EnumSet.range(Kind.APPEND, Kind.TRUNCATE);

    private final Router router;
    private final OperationContext call;
    private final FileId id;
    private final Kind kind;
    private @Nullable Ownership ownership;
    private @Nullable Member target;
    private @Nullable ServerAddress preparedFor;
    private @Nullable Route inDoubtOn;
    private String whyInDoubt = "";

    public UpdatePlan(Router router, OperationContext call, FileId id, Kind kind) {
        this.router = router;
        this.call = call;
        this.id = id;
        this.kind = kind;
        if (NEEDS_APPENDER.contains(kind) && id.kind() != FileId.Kind.APPENDER) {
            throw call.badRequest("it is not an appender file, and only those can change");
        }
    }

    /** Makes a change in one step. */
    public <T> T apply(Exchange<Loan, T> change) {
        return run(loan -> send(loan, change));
    }

    /** For attempts that do more than {@link #send} their change. */
    public <T> T run(Exchange<Loan, T> attempt) {
        // The owner may still have a file that was deleted on a replica. If it took that delete again, and then a new
        // slave of the same name, the first delete would arrive and remove the new one.
        boolean freesName = kind == Kind.DELETE
                && id.kind() == FileId.Kind.SLAVE
                && router.groups.ownerOf(call, id).hasReplicas();
        if (freesName || router.recent.deleteOf(id) != null) {
            router.locate(call, id);
        }
        try {
            return router.failover(call, this).run(attempt);
        } catch (RuntimeException e) {
            if (inDoubtOn == null || e instanceof FastDfsException.OutcomeUnknown) {
                throw e;
            }
            String doubt = " but not confirmed, so it may have been applied, wholly or in part (" + whyInDoubt + ")";
            throw call.outcomeUnknown("it was sent to " + inDoubtOn.address() + doubt, e);
        }
    }

    /** Sends the change, and notes if that leaves it in doubt. */
    public <T> T send(Loan loan, Exchange<Loan, T> change) throws IOException {
        FastDfsConnection connection = loan.connection();
        connection.checkOpen();
        if (NEEDS_APPENDER.contains(kind)) {
            fence(connection);
        }
        try {
            return change.run(loan);
        } catch (IOException | RuntimeException e) {
            boolean partCounts = kind == Kind.MODIFY || kind == Kind.APPEND;
            if (!(e instanceof ErrorStatusException)
                    && (connection.isUnanswered(partCounts) || e instanceof ProtocolException)) {
                inDoubtOn = loan.route();
                whyInDoubt = OperationContext.describe(e);
                // No copy may show the previous change any more, but the owner was found to have it.
                RecentChanges.Change previous = previous();
                if (previous != null && kind != Kind.DELETE && kind != Kind.SLAVE) {
                    record(id, previous.effect(), previous.value());
                }
            }
            throw e;
        }
    }

    /** Whether an earlier attempt on the current storage may have done the work. */
    public boolean isRepeat() {
        return inDoubtOn != null && inDoubtOn.address().equals(target().route().address());
    }

    public Ownership ownership() {
        return Objects.requireNonNull(ownership);
    }

    /** The storage of the current attempt. */
    public Member target() {
        return Objects.requireNonNull(target);
    }

    /** Notes what the current storage has done, for this client's later reads of other copies and its next append. */
    public void record(FileId changed, Effect effect, long value) {
        if (ownership().hasReplicas() || effect == Effect.APPENDED) {
            router.recent.record(changed, effect, value, ownership(), target());
        }
        if (kind == Kind.DELETE) {
            router.deletes.add(ownership(), target());
        }
    }

    /** Whether the current storage passes on several changes of one file at once. */
    public boolean replaysInParallel() {
        return ownership().hasReplicas() && !target().isOlderThan(ReplicationFence.NEEDED_FROM);
    }

    /** Keeps the next request from overtaking any client's earlier change on its way to the replicas. */
    public void fence(FastDfsConnection connection) throws IOException {
        if (replaysInParallel()) {
            ReplicationFence.place(connection.storage(), id.group());
        }
    }

    @Override
    public Step next(Failures failures) {
        IOException last = failures.last;
        if (last instanceof ErrorStatusException refusal) {
            return stepTo(afterRefusal(refusal, failures), Wait.ALWAYS);
        }
        if (last != null && inDoubtOn != null && NOT_REPEATABLE.contains(kind)) {
            throw failures.toException(last, "");
        }
        ownership = last == null ? router.groups.ownerOf(call, id) : router.groups.currentOwnerOf(call, id);
        Member owner = ownership.ownerForChange(call, kind == Kind.DELETE);
        boolean isReady = failures.isReady(owner.route());
        Member replica = !isReady && kind == Kind.DELETE ? replicaForDelete(owner, failures) : null;
        if (replica != null) {
            return stepTo(replica, Wait.WHILE_BUSY);
        }
        if (last != null && !failures.mayRetry(owner.route())) {
            String rule = ". A replica can delete a file only if it is the same on all of them, is not an appender "
                    + "file, and was stored 3 s before that storage's last heartbeat";
            String down = "; " + ownership.whyNoChange("down") + (kind == Kind.DELETE ? rule : "");
            throw failures.toException(last, router.isUsable(owner) ? "" : down + ownership.removalAdvice(owner));
        }
        if (ownership().hasReplicas() && !owner.route().address().equals(preparedFor)) {
            awaitSafety(owner);
            preparedFor = owner.route().address();
        }
        return stepTo(owner, isReady ? Wait.WHILE_BUSY : Wait.ALWAYS);
    }

    private Step stepTo(Member member, Wait waits) {
        target = member;
        return Step.inOrder(List.of(member.route()), waits);
    }

    private RecentChanges.@Nullable Change previous() {
        return kind == Kind.METADATA ? router.recent.ofMetadata(id) : router.recent.ofContent(id);
    }

    /** Waits until the change cannot split the copies. */
    private void awaitSafety(Member owner) {
        Copies copies = router.copies(call, ownership(), id);
        RecentChanges.Change previous = previous();
        boolean hasEveryChange =
                ownership().isOriginal() || (previous != null && owner.equals(previous.taker(ownership())));
        if (kind == Kind.TRUNCATE) {
            // A source skips a write that ends past its file's present end, and a replica then skips the truncation.
            copies.awaitSameContent("a replica that is behind would never follow a truncation");
        } else if (NEEDS_APPENDER.contains(kind) && previous != null && previous.effect() == Effect.TRUNCATED) {
            copies.awaitSameContent("a write could overtake the truncation before it on a replica");
        } else if (NEEDS_APPENDER.contains(kind) && !hasEveryChange) {
            copies.awaitOwnerIsNewest();
        } else if (kind == Kind.METADATA && !hasEveryChange) {
            copies.awaitSameMetadata();
        } else if (kind == Kind.DELETE && !ownership().isOriginal()) {
            copies.awaitSamePresence();
        }
    }

    /**
     * A replica passes a delete on as the owner would. The file stays deleted if nothing of it is still on its way, which
     * would bring it back. So it must be one that never changes, and be the same on every replica. A slave's name can be
     * used again, so its owner must have stopped with the slave: {@link Router#locate} then sees what it has missed.
     */
    private @Nullable Member replicaForDelete(Member owner, Failures failures) {
        Copies copies = router.copies(call, ownership(), id);
        boolean isSafe = switch (id.kind()) {
            case ORDINARY -> true;
            case SLAVE -> inDoubtOn == null && copies.hasStopped(owner);
            case APPENDER -> false;
        };
        if (!isSafe || !(ownership().isOriginal() || ownership().isComplete())) {
            return null;
        }
        return copies.replicasIfSettled(router.recent.ofMetadata(id)).stream()
                .filter(replica -> failures.isReady(replica.route()))
                .findFirst()
                .orElse(null);
    }

    /** Where a delete goes on, if only others have the file. Any other refusal ends the call. */
    private Member afterRefusal(ErrorStatusException refusal, Failures failures) {
        // For a slave, "not found" may also be about the folder that the storage chose.
        boolean isConclusive = kind != Kind.SLAVE && !ownership().hasReplicas();
        if (refusal.status != ErrorStatusException.NOT_FOUND || isConclusive) {
            throw call.typed(refusal);
        }
        Member holder = router.locate(call, id);
        if (kind == Kind.DELETE && !failures.missed(holder)) {
            return holder;
        }
        ServerAddress asked = target().route().address();
        throw call.unavailable("the file exists, but has not reached " + asked + " or cannot be used there yet", null);
    }
}
