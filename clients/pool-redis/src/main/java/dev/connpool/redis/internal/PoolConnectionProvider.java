package dev.connpool.redis.internal;

import java.net.Socket;
import java.util.Map;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.providers.ConnectionProvider;

/** Gives Jedis its connections from the pools, which stay their creator's to close. */
public final class PoolConnectionProvider implements ConnectionProvider {
    private final RedisPools pools;
    private final JedisClientConfig config;
    private final SharedCommands sharedCommands;

    /** For the connections that have no socket of their own. Jedis casts it to this class to tell their address. */
    private final DefaultJedisSocketFactory noSocket;

    /** Borrows from {@code pools}, whose connections are set up as {@code config} says. */
    public PoolConnectionProvider(RedisPools pools, JedisClientConfig config, boolean autoPipelining) {
        this.pools = pools;
        this.config = config;
        this.sharedCommands = new SharedCommands(pools, config.getSocketTimeoutMillis(), autoPipelining);
        this.noSocket = new DefaultJedisSocketFactory() {
            @Override
            public HostAndPort getHostAndPort() {
                return RedisConnections.hostAndPort(pools.address());
            }

            @Override
            public String toString() {
                return pools.main().toString();
            }

            @Override
            public Socket createSocket() {
                throw new IllegalStateException("Only the pool opens connections");
            }
        };
    }

    /** For a pipeline, a transaction or a subscription. */
    @Override
    public Connection getConnection() {
        return new LeasedConnection(this, pools, true);
    }

    /** For one command. */
    @Override
    public Connection getConnection(CommandArguments arguments) {
        return new LeasedConnection(this, pools, false);
    }

    /** A Jedis that keeps one connection until it is closed if it is {@code pinned}, and otherwise only while it must. */
    public Jedis newJedis(boolean pinned) {
        return LeasedJedis.of(new LeasedConnection(this, pools, pinned), config.getDatabase());
    }

    DefaultJedisSocketFactory noSocket() {
        return noSocket;
    }

    JedisClientConfig config() {
        return config;
    }

    SharedCommands sharedCommands() {
        return sharedCommands;
    }

    /** Scan iterations never close what they find here, so it borrows for one command at a time. */
    @Override
    public Map<?, ?> getConnectionMap() {
        return Map.of(pools.main().server(), new Connection(noSocket) {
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
