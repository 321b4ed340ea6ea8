package dev.connpool.recipes;

import dev.connpool.core.ResettingConnectionFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;

/** Opens Jedis connections, and lets none be lent again with a borrower's state on it. */
public final class RedisConnections implements ResettingConnectionFactory<TrackedConnection> {
    private final HostAndPort address;
    private final JedisClientConfig config;

    /** The configuration must pin the protocol, which a client built while Redis is down could only guess. */
    public RedisConnections(HostAndPort address, JedisClientConfig config) {
        if (config.getRedisProtocol() == null) {
            throw new IllegalArgumentException("Set the Redis protocol in the JedisClientConfig");
        }
        this.address = address;
        this.config = config;
    }

    @Override
    public TrackedConnection open() {
        return new TrackedConnection(address, config);
    }

    @Override
    public boolean isAlive(TrackedConnection connection) {
        return connection.ping();
    }

    @Override
    public void reset(TrackedConnection connection) {
        if (!connection.isClean()) {
            throw new IllegalStateException("The connection is broken or was left with state");
        }
        connection.setSoTimeout(config.getSocketTimeoutMillis());
    }

    @Override
    public void close(TrackedConnection connection) {
        connection.quit();
    }

    @Override
    public String server() {
        return address.toString();
    }
}
