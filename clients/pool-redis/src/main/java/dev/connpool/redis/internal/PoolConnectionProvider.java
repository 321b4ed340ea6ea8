package dev.connpool.redis.internal;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolException;
import dev.connpool.core.ServerAddress;
import java.net.Socket;
import java.util.Map;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.providers.ConnectionProvider;

/** Gives Jedis its connections from a pool, which stays its creator's to close. */
public final class PoolConnectionProvider implements ConnectionProvider {
    private final ConnectionPool<TrackedConnection> pool;

    /** For the connections that have no socket of their own. Jedis casts it to this class to tell their address. */
    private final DefaultJedisSocketFactory noSocket;

    /** Borrows from {@code pool}, whose server is {@code address}. */
    public PoolConnectionProvider(ConnectionPool<TrackedConnection> pool, ServerAddress address) {
        this.pool = pool;
        this.noSocket = new DefaultJedisSocketFactory(new HostAndPort(address.host(), address.port())) {
            @Override
            public Socket createSocket() {
                throw new IllegalStateException("Only the pool opens connections");
            }
        };
    }

    @Override
    public Connection getConnection() {
        try {
            return new LeasedConnection(pool.acquire(), noSocket);
        } catch (PoolException failure) {
            // What Jedis's users catch, and what Spring translates to RedisConnectionFailureException.
            throw new JedisConnectionException(failure.getMessage(), failure);
        }
    }

    @Override
    public Connection getConnection(CommandArguments arguments) {
        return getConnection();
    }

    /** Scan iterations never close what they find here, so it borrows for one command at a time. */
    @Override
    public Map<?, ?> getConnectionMap() {
        return Map.of(pool.server(), new Connection(noSocket) {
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
