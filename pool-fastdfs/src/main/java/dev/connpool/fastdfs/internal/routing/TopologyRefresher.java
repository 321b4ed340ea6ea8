package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.CallObserver;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.GroupInfo;
import dev.connpool.fastdfs.ServerHealth;
import dev.connpool.fastdfs.ServerHealth.Role;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps health true without traffic. It asks the trackers which storages there are, and keeps a pool for each active
 * one; the pools then watch their servers by themselves.
 */
public final class TopologyRefresher {
    /** How often {@link #runIfDue} must run. */
    public static final Duration PERIOD = Duration.ofSeconds(1);

    private static final System.Logger LOG = System.getLogger(FastDfsClient.class.getName());

    private final Cluster cluster;
    private final List<ServerAddress> trackers;
    private volatile Set<ServerAddress> storages = Set.of();
    private volatile long lastRun;

    public TopologyRefresher(Cluster cluster, List<ServerAddress> trackers) {
        this.cluster = cluster;
        this.trackers = trackers;
    }

    /** Opens the trackers' pools, which fails if {@code required} is set and none answers, and then the storages'. */
    public void start() {
        cluster.connections.pools.keep(trackers);
        run();
    }

    /** Once in each {@code keepalive}, and every time while no storage can be reached. */
    public void runIfDue() {
        Duration interval = cluster.connections.pools.settings().keepalive();
        if (!isAvailable() || Duration.ofNanos(System.nanoTime() - lastRun).compareTo(interval) >= 0) {
            run();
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
        for (ConnectionPool<?> pool : cluster.connections.pools.pools()) {
            ServerHealth known = servers.get(pool.server());
            Role role = known == null ? Role.STORAGE : known.role();
            servers.put(pool.server(), new ServerHealth(role, pool.server(), pool.isAvailable()));
        }
        return List.copyOf(servers.values());
    }

    private void run() {
        if (trackers.stream().noneMatch(cluster.connections::isHealthy)) {
            return;
        }
        OperationContext call = new OperationContext("topology", null, CallObserver.Call.NONE);
        Set<ServerAddress> members = new LinkedHashSet<>();
        List<ServerAddress> watched = new ArrayList<>(trackers);
        try {
            for (GroupInfo group : cluster.groups(call)) {
                cluster.list(call, group.name()).ifPresent(listing -> collect(listing, members, watched));
            }
            storages = members;
            cluster.connections.pools.keep(watched);
            lastRun = System.nanoTime();
        } catch (RuntimeException e) {
            // The pools have already warned of any server that is down.
            LOG.log(Level.DEBUG, "The FastDFS cluster could not be surveyed", e);
        }
    }

    private void collect(Trackers.Listing listing, Set<ServerAddress> members, List<ServerAddress> watched) {
        for (StorageInfo storage : listing.storages()) {
            ServerAddress address = cluster.trackers
                    .route(listing.tracker(), storage.address(), 0)
                    .address();
            if (!storage.hasLeft()) {
                members.add(address);
            }
            if (storage.status() == Status.ACTIVE) {
                watched.add(address);
            }
        }
    }

    private static ServerHealth down(Role role, ServerAddress address) {
        return new ServerHealth(role, address.toString(), false);
    }
}
