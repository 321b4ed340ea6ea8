package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.ConnectionLostException;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.FileInfo;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Makes the retry loop of each kind of call. */
public final class Router {
    private static final long LONGEST_PAUSE_MILLIS = 200;

    public final Groups groups;
    public final RecentChanges recent = new RecentChanges();
    public final RecentDeletes deletes;
    public final Connections connections;
    final Placements placements;

    public Router(Connections connections, Groups groups) {
        this.connections = connections;
        this.groups = groups;
        this.deletes = new RecentDeletes(this, connections);
        this.placements = new Placements(groups.trackers, connections.scheduler);
    }

    public Failover<FastDfsException> read(OperationContext call, FileId id, ReadPlan.Subject subject) {
        return failover(call, new ReadPlan(this, call, id, subject));
    }

    public FileInfo info(OperationContext call, FileId id, boolean withCrc) {
        return read(call, id, ReadPlan.Subject.SIZE_AND_TIME)
                .ask(it -> withCrc ? it.storage().infoWithCrc(id) : it.storage().info(id));
    }

    public byte[] metadata(OperationContext call, FileId id) {
        return read(call, id, ReadPlan.Subject.METADATA).ask(it -> it.storage().metadata(id));
    }

    /** {@code mayRetry} runs after each failure. */
    public Failover<FastDfsException> upload(OperationContext call, @Nullable String group, BooleanSupplier mayRetry) {
        return failover(call, new UploadPlan(this, call, group, mayRetry));
    }

    /** Attempts on one storage, which are repeated only after a lost connection. */
    public Failover<IOException> only(OperationContext call, Route route, boolean waitsWhileBusy) {
        return failover(call, failures -> {
            IOException last = failures.last;
            if (last != null && !(last instanceof ConnectionLostException && failures.mayRetry(route))) {
                throw last;
            }
            return Plan.Step.inOrder(List.of(route), waitsWhileBusy ? Plan.Wait.WHILE_BUSY : Plan.Wait.NEVER);
        });
    }

    /** A storage that has the file and has not merely missed its delete, or {@link FastDfsException.NotFound}. */
    public Member locate(OperationContext call, FileId id) {
        ReadPlan plan = new ReadPlan(this, call, id, ReadPlan.Subject.EXISTENCE);
        Map.Entry<Route, FileInfo> found = failover(call, plan)
                .run(loan -> Map.entry(loan.route(), loan.connection().storage().info(id)));
        Member holder = plan.ownership().memberAt(found.getKey());
        if (plan.ownership().listing().mayHaveMissedDelete(holder, found.getValue())) {
            copies(call, plan.ownership(), id).ruleOutMissedDelete(holder);
        }
        return holder;
    }

    /** The storages that may each serve a part of an ordinary file, in random order, without the slow ones. */
    public List<Route> responsiveHolders(OperationContext call, FileId id) {
        List<Route> holders = new ArrayList<>(groups.holdersOf(call, groups.recent(call, id), id));
        holders.removeIf(route -> !connections.isUsable(route.address()));
        List<ServerAddress> responsive = connections.pools.responsive(Route.addresses(holders));
        holders.removeIf(route -> !responsive.contains(route.address()));
        Collections.shuffle(holders);
        return holders;
    }

    public Copies copies(OperationContext call, Ownership ownership, FileId id) {
        return new Copies(this, call, ownership, id, Copies.USUAL_WAIT);
    }

    /** A state of the servers that can only be polled. */
    public interface Condition<X extends Exception> {
        boolean holds() throws X;
    }

    /** Tells whether the condition came true within this time and {@code network-timeout}. */
    public <X extends Exception> boolean await(OperationContext call, Duration longest, Condition<X> condition)
            throws X {
        Scheduler clock = connections.scheduler;
        Duration timeout = connections.watchdog.networkTimeout();
        long deadline = clock.nanoTime() + Math.min(longest.toNanos(), timeout.toNanos());
        for (long pause = 2; !condition.holds(); pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            if (clock.nanoTime() - deadline > 0) {
                return false;
            }
            clock.parkUntil(clock.nanoTime() + TimeUnit.MILLISECONDS.toNanos(pause));
            call.checkInterrupt(null);
        }
        return true;
    }

    boolean isUsable(Member member) {
        return connections.isUsable(member.route().address());
    }

    <X extends Exception> Failover<X> failover(OperationContext call, Plan<X> plan) {
        return new Failover<>(connections, call, plan);
    }
}
