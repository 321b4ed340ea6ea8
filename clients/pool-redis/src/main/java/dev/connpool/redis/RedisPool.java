package dev.connpool.redis;

import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.ServerAddress;
import dev.connpool.redis.internal.JedisVersions;
import dev.connpool.redis.internal.LeasedJedis;
import dev.connpool.redis.internal.PoolConnectionProvider;
import dev.connpool.redis.internal.RedisConnections;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.providers.ConnectionProvider;

/**
 * A thread-safe pool of Jedis connections to one Redis server, for Jedis 6 to 8.
 *
 * <p>No borrower inherits another's database, transaction, watched keys, subscription, login, timeout or unread reply.
 * A borrow that fails throws {@link redis.clients.jedis.exceptions.JedisConnectionException}, whose cause is the
 * {@link dev.connpool.core.PoolException}.
 */
public class RedisPool extends ForwardingPoolOwner {
    private final ServerAddress address;
    private final JedisClientConfig config;
    private final ConnectionProvider provider;
    private final UnifiedJedis client;

    // Not private, and the class not final, so that Spring can make a scoped proxy of it.
    RedisPool(ConnectionPool<?> pool, ConnectionProvider provider, ServerAddress address, JedisClientConfig config) {
        super(pool);
        this.address = address;
        this.config = config;
        this.provider = provider;
        this.client = JedisVersions.newClient(provider, config);
    }

    /** Starts a pool's description, which needs at least an address. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * The thread-safe client, which borrows a connection for each command, pipeline, transaction or subscription. It is
     * a {@code RedisClient} if this version of Jedis has that class. Closing it leaves the pool open.
     */
    public UnifiedJedis client() {
        return client;
    }

    /** Borrows a connection until the result is closed, as {@code JedisPool.getResource()} does. */
    public Jedis getResource() {
        return LeasedJedis.of(provider.getConnection(), config.getDatabase());
    }

    /** For a Jedis client of your own making. Closing the provider leaves the pool open. */
    public ConnectionProvider provider() {
        return provider;
    }

    /** The server. */
    public ServerAddress address() {
        return address;
    }

    /** The database that every connection has selected when it is lent. */
    public int database() {
        return config.getDatabase();
    }

    /** Describes a pool. It is not thread-safe. */
    public static final class Builder {
        private String name = "redis";
        private @Nullable ServerAddress address;
        private JedisClientConfig config = DefaultJedisClientConfig.builder().build();
        private PoolSettings settings = PoolSettings.builder().build();

        private Builder() {}

        /** The name in messages and meter tags, {@code redis} by default. */
        public Builder name(String name) {
            this.name = notNull(name, "name");
            return this;
        }

        /**
         * The server, as {@code host} or {@code host:port}. The port defaults to 6379.
         *
         * @throws InvalidSettingException if the address is malformed
         */
        public Builder address(String address) {
            this.address = ServerAddress.parse("address", notNull(address, "address"), Protocol.DEFAULT_PORT);
            return this;
        }

        /** Jedis's own settings: database, credentials, TLS, timeouts and protocol. An unset protocol means RESP2. */
        public Builder clientConfig(JedisClientConfig config) {
            this.config = notNull(config, "config");
            return this;
        }

        /** The pool's sizes and timeouts. */
        public Builder pool(PoolSettings settings) {
            this.settings = notNull(settings, "settings");
            return this;
        }

        /**
         * Creates the pool, as {@link ConnectionPool#create} does.
         *
         * @throws InvalidSettingException if the address is missing, or the pool cannot honour the client configuration
         */
        public RedisPool build() {
            if (address == null) {
                throw new InvalidSettingException("address is not set: give Redis's host:port", "address");
            }
            if (config.getDatabase() < 0) {
                throw new InvalidSettingException(
                        "database must be 0 or more, but is " + config.getDatabase(), "database");
            }
            if (config.getAuthXManager() != null) {
                throw new InvalidSettingException(
                        "An AuthXManager cannot renew the tokens of this pool's connections: use a credentialsProvider,"
                                + " with a max-lifetime below the life of a token",
                        "client-config");
            }
            JedisClientConfig uniform = JedisVersions.withUniformDefaults(config);
            var pool = ConnectionPool.create(name, new RedisConnections(address, uniform), settings);
            return new RedisPool(pool, new PoolConnectionProvider(pool, address), address, uniform);
        }
    }
}
