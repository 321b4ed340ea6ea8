package dev.connpool.fastdfs;

import java.io.IOException;
import java.net.ProtocolException;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where to change a file: only ever the storage that a tracker names. A change is sent again only if it cannot have been
 * applied, or if applying it twice does no harm.
 */
final class UpdatePlan extends Plan {
    /** The second time, the tracker may have learnt that the first storage is gone. */
    private static final int STAGES = 2;

    /** What a change tolerates. */
    enum Change {
        DELETE(true, false),
        METADATA(true, false),
        SLAVE(false, false),
        APPEND(false, true),
        REGENERATE(false, true),
        MODIFY(true, true),
        TRUNCATE(true, true);

        final boolean idempotent;
        /** Content that is changed on two storages diverges for good. */
        final boolean onlyOnSource;

        Change(boolean idempotent, boolean onlyOnSource) {
            this.idempotent = idempotent;
            this.onlyOnSource = onlyOnSource;
        }
    }

    private final FileId id;
    private final Change change;
    private final BooleanSupplier canSend;
    private @Nullable IOException last;
    private @Nullable Route inDoubtOn;

    UpdatePlan(Cluster cluster, Call call, FileId id, Change change, BooleanSupplier canSend) {
        super(cluster, call);
        this.id = id;
        this.change = change;
        this.canSend = canSend;
    }

    <T extends @Nullable Object> T apply(Connections.Exchange<T> exchange) {
        if (change.onlyOnSource && id.kind() != FileId.Kind.APPENDER) {
            throw call.badRequest("it is not an appender file, and only those can change");
        }
        try {
            return run(wire -> send(wire, exchange));
        } catch (FastDfsException.OutcomeUnknown e) {
            throw e;
        } catch (RuntimeException e) {
            if (inDoubtOn == null) {
                throw e;
            }
            throw call.outcomeUnknown(
                    "it was sent to " + inDoubtOn.address() + " but not confirmed, so it may have "
                            + "been applied, wholly or in part (" + Call.describe(last == null ? e : last) + ")",
                    e);
        }
    }

    /** Whether an earlier try on the current storage may have done the work. */
    boolean mayBeApplied() {
        return inDoubtOn != null && inDoubtOn.address().equals(current().address());
    }

    private <T extends @Nullable Object> T send(Wire wire, Connections.Exchange<T> exchange) throws IOException {
        wire.checkOpen();
        try {
            return exchange.run(wire);
        } catch (Refusal refusal) {
            throw refusal;
        } catch (IOException | RuntimeException e) {
            // A storage rolls back part of an append only if it lives to see the connection end, and a modify never.
            boolean partCounts = change == Change.MODIFY || (change == Change.APPEND && !wire.isUndone());
            if (wire.isUnanswered(partCounts) || e instanceof ProtocolException) {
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
        try {
            Route route = cluster.trackers.forUpdate(call, id);
            if (change.onlyOnSource && !cluster.isSource(route.advertised(), id)) {
                refuseWhileSourceIsAway(route);
            }
            offer(route);
            return true;
        } catch (Refusal noneActive) {
            return false;
        }
    }

    private void refuseWhileSourceIsAway(Route route) {
        Optional<StorageInfo> source = cluster.list(call, id.group()).flatMap(listing -> cluster.source(listing, id));
        if (source.isPresent() && !source.get().address().equals(route.advertised())) {
            throw call.unavailable(
                    "its source " + source.get().address() + " is down or read-only, and a change on a replica could "
                            + "make the copies differ for good",
                    last);
        }
    }

    @Override
    void failed(IOException failure) {
        last = failure;
        super.failed(failure);
        // For a slave, "not found" may also be about the folder that the storage chose.
        boolean doubtful = change == Change.SLAVE || !cluster.isSource(current().advertised(), id);
        if (Refusal.is(failure, Refusal.NOT_FOUND) && doubtful) {
            // This throws if the file really is missing.
            ReadPlan.forState(cluster, call, id).run(wire -> wire.storage().info(id));
            throw call.unavailable(
                    "the file exists, but has not reached " + current().address() + " or cannot be used there yet",
                    null);
        }
        boolean answered = failure instanceof Refusal;
        if (answered || !canSend.getAsBoolean() || (inDoubtOn != null && !change.idempotent)) {
            throw summary(failure, "");
        }
    }

    @Override
    FastDfsException verdict() {
        if (last != null) {
            return summary(last, "");
        }
        return cluster.list(call, id.group()).isEmpty() ? call.notFound() : noStorage(id.group());
    }
}
