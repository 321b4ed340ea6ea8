package dev.connpool.recipes;

import dev.connpool.core.ConnectionPool;
import java.util.Map;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.providers.ConnectionProvider;

/** Gives Jedis its connections from a pool, which stays its creator's to close. */
public final class RedisProvider implements ConnectionProvider {
    private final ConnectionPool<TrackedConnection> pool;

    /** Borrows from {@code pool}. */
    public RedisProvider(ConnectionPool<TrackedConnection> pool) {
        this.pool = pool;
    }

    @Override
    public Connection getConnection() {
        return new LeasedConnection(pool.acquire());
    }

    @Override
    public Connection getConnection(CommandArguments arguments) {
        return getConnection();
    }

    /** Scan iterations never close what they find here, so it borrows for one command at a time. */
    @Override
    public Map<?, ?> getConnectionMap() {
        return Map.of(pool.server(), new Connection(LeasedConnection.NO_SOCKET) {
            @Override
            public Object executeCommand(CommandArguments arguments) {
                try (Connection connection = getConnection()) {
                    return connection.executeCommand(arguments);
                }
            }
        });
    }

    @Override
    public Map<?, ?> getPrimaryNodesConnectionMap() {
        return getConnectionMap();
    }

    @Override
    public void close() {}
}
