package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.Exchange;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Failover.Outcome;
import dev.connpool.fastdfs.internal.routing.RecentChanges.Effect;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where to change a file: on its {@linkplain Ownership owner}, whatever other storage a tracker would name. Only a delete
 * may go elsewhere. A change is sent again only if it cannot have been applied, or if applying it twice does no harm.
 */
public final class UpdatePlan implements Plan<FastDfsException> {
    /** What a change tolerates. */
    public enum Kind {
        DELETE(true, false),
        METADATA(true, false),
        SLAVE(false, false),
        APPEND(false, true),
        REGENERATE(false, true),
        MODIFY(true, true),
        TRUNCATE(true, true);

        final boolean idempotent;
        final boolean needsAppender;

        Kind(boolean idempotent, boolean needsAppender) {
            this.idempotent = idempotent;
            this.needsAppender = needsAppender;
        }
    }

    private final Router router;
    private final RecentChanges recent;
    private final OperationContext call;
    private final FileId id;
    private final Kind kind;
    private @Nullable Ownership ownership;
    private @Nullable Member target;
    private @Nullable ServerAddress preparedFor;
    private @Nullable Route inDoubtOn;
    private String doubt = "";
    private boolean isSpent;

    UpdatePlan(Router router, RecentChanges recent, OperationContext call, FileId id, Kind kind) {
        this.router = router;
        this.recent = recent;
        this.call = call;
        this.id = id;
        this.kind = kind;
    }

    public static void requireAppender(OperationContext call, FileId id) {
        if (id.kind() != FileId.Kind.APPENDER) {
            throw call.badRequest("it is not an appender file, and only those can change");
        }
    }

    /** Makes a change in one step. */
    public <T> T apply(Exchange<Loan, T> change) {
        return run(loan -> new Outcome.Done<>(send(loan, change)));
    }

    /** For attempts that do more than {@link #send} their change. */
    public <T> T run(Failover.Attempt<T> attempt) {
        if (kind.needsAppender) {
            requireAppender(call, id);
        }
        if (recent.deleteOf(id) != null) {
            // This throws if the file is gone. The owner may still have one that this client deleted on a replica.
            router.locate(call, id);
        }
        try {
            return router.failover(call, this).run(attempt);
        } catch (RuntimeException e) {
            if (inDoubtOn == null || e instanceof FastDfsException.OutcomeUnknown) {
                throw e;
            }
            throw call.outcomeUnknown(
                    "it was sent to " + inDoubtOn.address() + " but not confirmed, so it may have been applied, "
                            + "wholly or in part (" + doubt + ")",
                    e);
        }
    }

    /** Sends the change, and notes if that leaves it in doubt. */
    public <T> T send(Loan loan, Exchange<Loan, T> change) throws IOException {
        FastDfsConnection connection = loan.connection();
        connection.checkOpen();
        if (kind.needsAppender) {
            fence(connection);
        }
        try {
            return change.run(loan);
        } catch (IOException | RuntimeException e) {
            // A storage rolls back part of an append only if it lives to see the connection end, and a modify never.
            boolean partCounts = kind == Kind.MODIFY || (kind == Kind.APPEND && !connection.isUndone());
            if (!(e instanceof ErrorStatusException)
                    && (connection.isUnanswered(partCounts) || e instanceof ProtocolException)) {
                inDoubtOn = loan.route();
                doubt = OperationContext.describe(e);
            }
            throw e;
        }
    }

    /** Whether an earlier attempt on the current storage may have done the work. */
    public boolean isRepeat() {
        return inDoubtOn != null && inDoubtOn.address().equals(target().route().address());
    }

    /** The attempt has done something that must not be done again, whatever fails after it. */
    public void forbidRepeat() {
        isSpent = true;
    }

    public Ownership ownership() {
        return Objects.requireNonNull(ownership);
    }

    /** The storage of the current attempt. */
    public Member target() {
        return Objects.requireNonNull(target);
    }

    /** Notes what the current storage has done, for this client's later reads of other copies. */
    public void record(FileId changed, Effect effect, long value) {
        if (ownership().hasReplicas()) {
            recent.record(changed, effect, value, ownership(), target());
        }
    }

    /** Keeps the next request from overtaking any client's earlier change on its way to the replicas. */
    public void fence(FastDfsConnection connection) throws IOException {
        if (ownership().hasReplicas() && !target().isOlderThan(ReplicationFence.NEEDED_FROM)) {
            ReplicationFence.place(connection, id.group());
        }
    }

    @Override
    public Step next(Failures failures) {
        IOException last = failures.last();
        if (last instanceof ErrorStatusException refusal) {
            return stepTo(afterRefusal(refusal, failures), Wait.ALWAYS);
        }
        if (last != null && (isSpent || (inDoubtOn != null && !kind.idempotent))) {
            throw failures.toException(last, "");
        }
        ownership = last == null ? router.ownerOf(call, id) : router.currentOwnerOf(call, id);
        Member owner = ownership.ownerForChange(call, kind == Kind.DELETE);
        List<Route> toOwner = List.of(owner.route());
        boolean isReady = !failures.ready(toOwner).isEmpty();
        Member replica = !isReady && kind == Kind.DELETE ? replicaForDelete(failures) : null;
        if (replica != null) {
            return stepTo(replica, Wait.WHILE_BUSY);
        }
        if (last != null && failures.left(toOwner).isEmpty()) {
            String down = "; " + ownership().whyNoChange("down") + ownership().removalAdvice(owner);
            throw failures.toException(last, router.isUsable(owner) ? "" : down);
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

    /** Waits until the change cannot split the copies. */
    private void awaitSafety(Member owner) {
        Copies copies = router.copies(call, ownership(), id);
        RecentChanges.Change previous = kind == Kind.METADATA ? recent.ofMetadata(id) : recent.ofContent(id);
        boolean hasEveryChange =
                ownership().isOriginal() || (previous != null && owner.equals(previous.taker(ownership())));
        if (kind == Kind.TRUNCATE) {
            // A source skips a write that ends past its file's present end, and a replica then skips the truncation.
            copies.awaitSameContent("a replica that is behind would never follow a truncation");
        } else if (kind.needsAppender && previous != null && previous.effect() == Effect.TRUNCATED) {
            copies.awaitSameContent("a write could overtake the truncation before it on a replica");
        } else if (kind.needsAppender && !hasEveryChange) {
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
     * used again, and a delete that reaches the owner late would remove the replacement.
     */
    private @Nullable Member replicaForDelete(Failures failures) {
        if (id.kind() == FileId.Kind.APPENDER
                || id.kind() == FileId.Kind.SLAVE
                || !(ownership().isOriginal() || ownership().isComplete())) {
            return null;
        }
        return router.copies(call, ownership(), id).replicasIfSettled(recent.ofMetadata(id)).stream()
                .filter(replica -> !failures.ready(List.of(replica.route())).isEmpty())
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
        ServerAddress holder = router.locate(call, id).address();
        return ownership().members().stream()
                .filter(it -> kind == Kind.DELETE && it.route().address().equals(holder) && !failures.missed(it))
                .findFirst()
                .orElseThrow(() -> call.unavailable(
                        "the file exists, but has not reached "
                                + target().route().address() + " or cannot be used there yet",
                        null));
    }
}
