package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.ConnectionLostException;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the retry loop of each kind of call. */
public final class Router {
    private final Connections connections;
    private final Trackers trackers;
    private final Groups groups;
    private final RecentChanges recent;
    private final Placements placements;

    public Router(Connections connections, Trackers trackers, Groups groups, RecentChanges recent) {
        this.connections = connections;
        this.trackers = trackers;
        this.groups = groups;
        this.recent = recent;
        this.placements = new Placements(trackers, connections.scheduler);
    }

    public Failover<FastDfsException> read(OperationContext call, FileId id, ReadPlan.Subject subject) {
        return failover(call, new ReadPlan(this, groups, recent, call, id, subject));
    }

    public UpdatePlan update(OperationContext call, FileId id, UpdatePlan.Kind kind) {
        return new UpdatePlan(this, recent, call, id, kind);
    }

    public Failover<FastDfsException> upload(OperationContext call, @Nullable String group, UploadPlan.File file) {
        return failover(call, new UploadPlan(placements, groups, call, group, file));
    }

    /** Attempts on one storage, which are repeated only after a lost connection. */
    public Failover<IOException> only(OperationContext call, Route route, boolean waitsWhileBusy) {
        return failover(call, failures -> {
            IOException last = failures.last();
            if (last != null
                    && (!(last instanceof ConnectionLostException)
                            || failures.left(List.of(route)).isEmpty())) {
                throw last;
            }
            return Plan.Step.inOrder(List.of(route), waitsWhileBusy ? Plan.Wait.WHILE_BUSY : Plan.Wait.NEVER);
        });
    }

    /** A storage that has the file, or {@link FastDfsException.NotFound}. */
    public Route locate(OperationContext call, FileId id) {
        return read(call, id, ReadPlan.Subject.EXISTENCE).run(loan -> {
            loan.connection().storage().info(id);
            return new Failover.Outcome.Done<>(loan.route());
        });
    }

    /** The storages that may each serve a part of an ordinary file, without those that are down or slow. */
    public List<Route> responsiveHolders(OperationContext call, FileId id) {
        List<Route> holders = holdersOf(call, groups.recent(call, id), id);
        List<ServerAddress> responsive =
                connections.responsive(holders.stream().map(Route::address).toList());
        return holders.stream()
                .filter(route -> responsive.contains(route.address()))
                .toList();
    }

    public Ownership ownerOf(OperationContext call, FileId id) {
        return groups.ownerOf(call, id);
    }

    public Ownership currentOwnerOf(OperationContext call, FileId id) {
        return groups.currentOwnerOf(call, id);
    }

    public Copies copies(OperationContext call, Ownership ownership, FileId id) {
        return new Copies(this, connections, call, ownership, id);
    }

    /** True also until a tracker has told. */
    public boolean usesTrunkFiles() {
        return trackers.usesTrunkFiles();
    }

    List<Route> holdersOf(OperationContext call, Listing listing, FileId id) {
        Member source = listing.sourceOf(id);
        List<Route> holders = listing.holdersOf(id, source);
        boolean hasChoice = holders.size() > 1 && source != null && holders.contains(source.route());
        return hasChoice && source != null && trackers.prefersSource(call, id, source.route())
                ? List.of(source.route())
                : holders;
    }

    boolean isUsable(Member member) {
        return connections.isUsable(member.route().address());
    }

    <X extends Exception> Failover<X> failover(OperationContext call, Plan<X> plan) {
        return new Failover<>(connections, call, plan);
    }
}
