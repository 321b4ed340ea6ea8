package dev.connpool.sample;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolStats;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.ServerHealth;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The client's pools at one moment, for the page. Taking it borrows nothing. */
record PoolView(boolean up, int maxActive, int idle, int busy, int waiters, List<Server> servers) {
    /** One tracker or storage. */
    record Server(String role, String address, boolean up, int idle, int busy, int waiters) {
        /** A storage has no pool until it is first used. */
        static Server of(ServerHealth health, @Nullable PoolStats stats) {
            String role = health.role() == ServerHealth.Role.TRACKER ? "Tracker" : "Storage";
            return stats == null
                    ? new Server(role, health.address(), health.available(), 0, 0, 0)
                    : new Server(
                            role, health.address(), health.available(), stats.idle(), stats.busy(), stats.waiters());
        }
    }

    static PoolView of(FastDfsClient client) {
        Map<String, PoolStats> stats = new HashMap<>();
        for (ConnectionPool<?> pool : client.pools()) {
            stats.put(pool.server(), pool.stats());
        }
        List<Server> servers = client.servers().stream()
                .map(health -> Server.of(health, stats.get(health.address())))
                .toList();
        return new PoolView(
                client.isAvailable(),
                client.settings().maxActive(),
                sum(servers, Server::idle),
                sum(servers, Server::busy),
                sum(servers, Server::waiters),
                servers);
    }

    private static int sum(List<Server> servers, ToIntFunction<Server> count) {
        return servers.stream().mapToInt(count).sum();
    }
}
