package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.CallObserver;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.KeyedPool;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.core.internal.util.Durations;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.ServerHealth;
import dev.connpool.fastdfs.ServerHealth.Role;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Reports;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps health true without traffic. It asks the trackers which storages there are, and keeps a pool for each active
 * one; the pools then watch their servers by themselves.
 */
public final class TopologyRefresher {
    private static final long PERIOD = TimeUnit.SECONDS.toNanos(1);

    private static final System.Logger LOG = System.getLogger(FastDfsClient.class.getName());

    private final Cluster cluster;
    private final List<ServerAddress> trackers;
    private final KeyedPool<ServerAddress, ?> pools;
    private final Scheduler scheduler;
    private volatile Set<ServerAddress> storages = Set.of();
    private volatile List<ServerAddress> watched;
    private volatile long lastRun;

    /** Null while paused. Guarded by this, like {@link #latest}. */
    private Scheduler.@Nullable Timer nextCheck;

    /** Each refresh waits for the one before it. */
    private CompletableFuture<Void> latest = CompletableFuture.completedFuture(null);

    public TopologyRefresher(Cluster cluster, List<ServerAddress> trackers) {
        this.cluster = cluster;
        this.trackers = trackers;
        this.watched = trackers;
        this.pools = cluster.connections.pools;
        this.scheduler = cluster.connections.scheduler;
    }

    /** Starts the checks, which refresh once in each {@code keepalive}, and every time while the client is unavailable. */
    public synchronized void resume() {
        if (nextCheck == null) {
            nextCheck = scheduler.schedule(this::check, PERIOD);
        }
    }

    /** Stops the checks. The future completes when a refresh in progress has ended. */
    public synchronized CompletableFuture<Void> pause() {
        if (nextCheck != null) {
            nextCheck.cancel();
            nextCheck = null;
        }
        return latest.copy();
    }

    public synchronized boolean isPaused() {
        return nextCheck == null;
    }

    /** Refreshes on a worker, unless paused. The future completes when the storages have their connections. */
    public synchronized CompletableFuture<Void> refresh() {
        if (!isPaused()) {
            latest = latest.thenRunAsync(this::run, scheduler::execute).exceptionally(failure -> {
                // The pools have already warned of any server that is down.
                LOG.log(Level.DEBUG, "The FastDFS storages could not be listed", failure);
                return null;
            });
        }
        return latest.copy();
    }

    private synchronized void check() {
        if (nextCheck == null) {
            return;
        }
        // After a pause and a resumption during this check, another is scheduled already.
        nextCheck.cancel();
        nextCheck = scheduler.schedule(this::check, PERIOD);
        // Asking counts as demand. Without it, a pool would look for its dead server ever less often.
        watched.forEach(pools::isAvailable);
        boolean isDue = scheduler.nanoTime() - lastRun
                >= Durations.nanos(pools.settings().keepalive());
        if (latest.isDone() && (isDue || !isAvailable())) {
            CompletableFuture<Void> unused = refresh();
        }
    }

    public boolean isAvailable() {
        List<ServerHealth> servers = servers();
        return servers.stream().anyMatch(server -> server.available() && server.role() == Role.TRACKER)
                && servers.stream().anyMatch(server -> server.available() && server.role() == Role.STORAGE);
    }

    public List<ServerHealth> servers() {
        Map<String, ServerHealth> servers = new LinkedHashMap<>();
        trackers.forEach(tracker -> servers.put(tracker.toString(), down(Role.TRACKER, tracker)));
        storages.forEach(storage -> servers.putIfAbsent(storage.toString(), down(Role.STORAGE, storage)));
        for (ConnectionPool<?> pool : pools.pools()) {
            ServerHealth known = servers.get(pool.server());
            Role role = known == null ? Role.STORAGE : known.role();
            servers.put(pool.server(), new Reports.ServerReport(role, pool.server(), pool.isAvailable()));
        }
        return List.copyOf(servers.values());
    }

    private void run() {
        if (isPaused() || trackers.stream().noneMatch(cluster.connections::isHealthy)) {
            return;
        }
        OperationContext call = new OperationContext("topology", null, CallObserver.Call.NONE);
        Set<ServerAddress> members = new LinkedHashSet<>();
        List<ServerAddress> active = new ArrayList<>(trackers);
        cluster.listAll(call).forEach(listing -> collect(listing, members, active));
        storages = members;
        watched = active;
        pools.keep(active);
        lastRun = scheduler.nanoTime();
    }

    private void collect(Trackers.Listing listing, Set<ServerAddress> members, List<ServerAddress> active) {
        for (StorageInfo storage : listing.storages()) {
            ServerAddress address = cluster.trackers
                    .route(listing.tracker(), storage.address(), 0)
                    .address();
            if (!storage.hasLeft()) {
                members.add(address);
            }
            if (storage.status() == Status.ACTIVE) {
                active.add(address);
            }
        }
    }

    private static ServerHealth down(Role role, ServerAddress address) {
        return new Reports.ServerReport(role, address.toString(), false);
    }
}
