package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.Exchange;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.OwnChanges.Part;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where to change a file: only on its {@linkplain Ownership owner}, whatever other storage a tracker would name. A change
 * is sent again only if it cannot have been applied, or if applying it twice does no harm.
 */
public final class UpdatePlan extends Plan {
    public static final String SOURCE_IS_GONE = "its source was removed, rebuilt or moved to another address";

    /** The second time, the tracker may have learnt that the owner is down or gone. */
    private static final int STAGES = 2;

    /** What a change tolerates. */
    public enum Change {
        DELETE(true, false),
        METADATA(true, false),
        SLAVE(false, false),
        APPEND(false, true),
        REGENERATE(false, true),
        MODIFY(true, true),
        TRUNCATE(true, true);

        final boolean idempotent;
        final boolean needsAppender;

        Change(boolean idempotent, boolean needsAppender) {
            this.idempotent = idempotent;
            this.needsAppender = needsAppender;
        }
    }

    private final FileId id;
    private final Change change;
    private final BooleanSupplier canSend;
    private @Nullable Ownership ownership;
    private @Nullable StorageInfo target;
    private @Nullable IOException last;
    private @Nullable Route inDoubtOn;

    public UpdatePlan(Cluster cluster, OperationContext call, FileId id, Change change, BooleanSupplier canSend) {
        super(cluster, call);
        this.id = id;
        this.change = change;
        this.canSend = canSend;
    }

    public static void requireAppender(OperationContext call, FileId id) {
        if (id.kind() != FileId.Kind.APPENDER) {
            throw call.badRequest("it is not an appender file, and only those can change");
        }
    }

    public <T extends @Nullable Object> T apply(Exchange<FastDfsConnection, T> exchange) {
        if (change.needsAppender) {
            requireAppender(call, id);
        }
        try {
            return run(connection -> send(connection, exchange));
        } catch (FastDfsException.OutcomeUnknown e) {
            throw e;
        } catch (RuntimeException e) {
            if (inDoubtOn == null) {
                throw e;
            }
            throw call.outcomeUnknown(
                    "it was sent to " + inDoubtOn.address() + " but not confirmed, so it may have "
                            + "been applied, wholly or in part (" + OperationContext.describe(last == null ? e : last)
                            + ")",
                    e);
        }
    }

    /** Whether an earlier try on the current storage may have done the work. */
    public boolean isRepeat() {
        return inDoubtOn != null && inDoubtOn.address().equals(current().address());
    }

    public boolean hasReplicas() {
        return ownership().hasReplicas();
    }

    public Copies copies() {
        return new Copies(cluster, call, ownership(), id);
    }

    /** The {@link Ownership#identity} of the current storage. */
    public String storage() {
        return ownership().identity(Objects.requireNonNull(target));
    }

    /** Keeps the next request from overtaking any client's earlier change on its way to the replicas. */
    public void fence(FastDfsConnection connection) throws IOException {
        if (hasReplicas() && ReplicationFence.isNeededOn(Objects.requireNonNull(target))) {
            ReplicationFence.place(connection, id.group());
        }
    }

    private <T extends @Nullable Object> T send(FastDfsConnection connection, Exchange<FastDfsConnection, T> exchange)
            throws IOException {
        connection.checkOpen();
        if (change.needsAppender) {
            fence(connection);
        }
        try {
            return exchange.run(connection);
        } catch (ErrorStatusException refusal) {
            throw refusal;
        } catch (IOException | RuntimeException e) {
            // A storage rolls back part of an append only if it lives to see the connection end, and a modify never.
            boolean partCounts = change == Change.MODIFY || (change == Change.APPEND && !connection.isUndone());
            if (connection.isUnanswered(partCounts) || e instanceof ProtocolException) {
                inDoubtOn = current();
            }
            throw e;
        }
    }

    @Override
    boolean offerStage(int stage) {
        if (stage >= STAGES) {
            return false;
        }
        Ownership group = stage == 0 ? cluster.owners.of(call, id) : cluster.owners.current(call, id);
        StorageInfo owner = group.ownerForChange(call, change == Change.DELETE);
        // A storage that was offered already is not tried again, so its checks still stand.
        if (target == null || !target.address().equals(owner.address())) {
            ownership = group;
            target = hasReplicas() ? prepare(copies(), owner) : owner;
            offer(cluster.route(group, target));
        }
        return true;
    }

    /** Waits until the change cannot split the copies, and returns the storage to send it to. */
    private StorageInfo prepare(Copies copies, StorageInfo owner) {
        if (change == Change.TRUNCATE) {
            // A source skips a write that ends past its file's present end, and a replica then skips the truncation.
            copies.awaitSameContent("a replica that is behind would never follow a truncation");
        } else if (change.needsAppender && followsUnconfirmedTruncation()) {
            copies.awaitSameContent("a write could overtake the truncation before it on a replica");
        } else if (ownership().isOriginal() || change == Change.SLAVE) {
            return owner;
        } else if (change == Change.DELETE) {
            return holder(copies, owner);
        } else if (change == Change.METADATA && !tookLastChange(owner, Part.METADATA)) {
            copies.awaitSameMetadata(SOURCE_IS_GONE);
        } else if (change.needsAppender && !tookLastChange(owner, Part.CONTENT)) {
            copies.awaitOwnerIsNewest(SOURCE_IS_GONE);
        }
        return owner;
    }

    /** A source may have reached only some replicas before it went, and such a file can be deleted too. */
    private StorageInfo holder(Copies copies, StorageInfo owner) {
        if (copies.awaitSamePresence() || copies.isOn(owner)) {
            return owner;
        }
        return ownership().members().stream().filter(copies::isOn).findFirst().orElse(owner);
    }

    private boolean followsUnconfirmedTruncation() {
        OwnChanges.Change previous = cluster.ownChanges.find(id, Part.CONTENT);
        return previous != null && previous.evidence() instanceof Evidence.Truncation;
    }

    private boolean tookLastChange(StorageInfo owner, Part part) {
        OwnChanges.Change previous = cluster.ownChanges.find(id, part);
        return previous != null && ownership().identity(owner).equals(previous.storage());
    }

    @Override
    protected boolean mayBeApplied(IOException failure) {
        return inDoubtOn != null && !change.idempotent;
    }

    @Override
    Next onFailure(IOException failure, Next usual) {
        last = failure;
        Next next = super.onFailure(failure, usual);
        // For a slave, "not found" may also be about the folder that the storage chose.
        boolean doubtful = change == Change.SLAVE || !ownership().isOriginal();
        if (ErrorStatusException.is(failure, ErrorStatusException.NOT_FOUND) && doubtful) {
            // This throws if the file really is missing.
            ReadPlan.forExistence(cluster, call, id)
                    .run(connection -> connection.storage().info(id));
            throw call.unavailable(
                    "the file exists, but has not reached " + current().address() + " or cannot be used there yet",
                    null);
        }
        return failure instanceof ErrorStatusException || !canSend.getAsBoolean() ? Next.GIVE_UP : next;
    }

    @Override
    protected FastDfsException finalException(@Nullable IOException lastFailure, boolean outcomeUnknown) {
        return last == null ? noStorage(id.group()) : summary(last, "");
    }

    private Ownership ownership() {
        return Objects.requireNonNull(ownership);
    }
}
