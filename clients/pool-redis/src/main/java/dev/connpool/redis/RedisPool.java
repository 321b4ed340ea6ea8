package dev.connpool.redis;

import static dev.connpool.client.Arguments.notNull;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.providers.ConnectionProvider;

/**
 * A thread-safe pool of Jedis connections to one Redis server, or to the primary that sentinels name, for Jedis 6 to 8.
 *
 * <p>Blocking commands and subscriptions have a second pool to themselves, so that they can never take the connection of the
 * command that would wake them.
 *
 * <p>No borrower inherits another's database, transaction, watched keys, subscription, login, timeout or unread reply.
 * A borrow that fails throws {@link redis.clients.jedis.exceptions.JedisConnectionException}, whose cause is the
 * {@link dev.connpool.core.PoolException}.
 */
public class RedisPool extends ForwardingPoolOwner {
    private final ConnectionPool<TrackedConnection> main;
    private final ConnectionPool<TrackedConnection> blocking;
    private final RedisConnections connections;
    private final Scheduler scheduler = Scheduler.shared();
    private final PoolConnectionProvider provider;
    private final UnifiedJedis client;
    private volatile boolean closed;

    // Not private, and the class not final, so that Spring can make a scoped proxy of it.
    RedisPool(ConnectionPool<TrackedConnection> main, RedisConnections connections, Builder from) {
        super(main);
        this.main = main;
        this.blocking = ConnectionPool.create(
                main.name() + "-blocking",
                main.server() + " (blocking)",
                connections,
                onDemand(main.settings(), from.maxBlocking));
        this.connections = connections;
        this.provider = new PoolConnectionProvider(main, blocking, connections, scheduler, from.autoPipelining);
        this.client = JedisVersions.newClient(provider, connections.config);
        connections.workers = scheduler::execute;
        connections.evictAll = this::evictAll;
        setRunning(!main.settings().suspended());
    }

    /** Its leases are long by nature. Marking each as such would have it cut off at shutdown, with its reply unread. */
    private static PoolSettings onDemand(PoolSettings settings, int size) {
        return settings.toBuilder()
                .maxActive(size)
                .initSize(0)
                .minIdle(0)
                .suspended(true)
                .required(false)
                .leakThreshold(Duration.ofDays(365))
                .closeLeaks(false)
                .build();
    }

    /** Starts a pool's description, which needs at least an address or sentinels. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * The thread-safe client, which pipelines the commands of different threads when they outnumber the connections. It is
     * a {@code RedisClient} if this version of Jedis has that class. Closing it leaves the pool open.
     */
    public UnifiedJedis client() {
        return client;
    }

    /** Borrows a connection until the result is closed, as {@code JedisPool.getResource()} does. */
    public Jedis getResource() {
        return new LeasedJedis(provider, true);
    }

    /**
     * As {@link #getResource}, but it holds a connection only while that has state or an unread reply. Its other commands go
     * as those of {@link #client} do.
     */
    public Jedis getLazyResource() {
        return new LeasedJedis(provider, false);
    }

    /** Ends the blocking commands and subscriptions that are under way, as closing does, but leaves the pool open. */
    public void endBlockingCalls() {
        connections.endBlockingCalls();
    }

    /** For a Jedis client of your own making. Closing the provider leaves the pool open. */
    public ConnectionProvider provider() {
        return provider;
    }

    /** The server. With sentinels it is the primary that they last named, and until then the first of them. */
    public ServerAddress address() {
        return connections.address();
    }

    /** Jedis's settings for every connection. */
    public JedisClientConfig clientConfig() {
        return connections.config;
    }

    /** The database that every connection has selected when it is lent. */
    public int database() {
        return connections.config.getDatabase();
    }

    @Override
    protected List<ConnectionPool<?>> delegates() {
        return List.of(main, blocking);
    }

    @Override
    public void resize(int maxActive) {
        main.resize(maxActive);
    }

    @Override
    public void reconfigure(PoolSettings settings) {
        main.reconfigure(settings);
        blocking.reconfigure(onDemand(settings, blocking.settings().maxActive()));
    }

    @Override
    public CompletableFuture<Void> resume() {
        setRunning(!closed);
        return main.resume();
    }

    @Override
    public CompletableFuture<Void> suspend() {
        return drained(main.suspend(), blocking.suspend());
    }

    @Override
    public CompletableFuture<Void> closeAsync(Duration drainTimeout) {
        closed = true;
        return drained(main.closeAsync(drainTimeout), blocking.closeAsync(drainTimeout))
                .thenRun(scheduler::close)
                .copy();
    }

    @Override
    public void close(Duration drainTimeout) {
        CompletableFuture<Void> unused = closeAsync(drainTimeout);
        super.close(drainTimeout);
        scheduler.close();
    }

    /** A call that waits for data would outlast any drain, so it is ended now. */
    private CompletableFuture<Void> drained(CompletableFuture<?>... drains) {
        setRunning(false);
        connections.endBlockingCalls();
        return CompletableFuture.allOf(drains);
    }

    private void setRunning(boolean running) {
        provider.startsBlockingPool = running;
        if (connections.sentinels != null) {
            connections.sentinels.listen(running);
        }
    }

    /** Describes a pool. It is not thread-safe. */
    public static final class Builder {
        private String name = "redis";

        /** The one server, or the sentinels if the primary has a name. */
        private List<ServerAddress> addresses = List.of();

        private @Nullable String primaryName;
        private DefaultRedisCredentials sentinelLogin = new DefaultRedisCredentials(null, (char[]) null);
        private boolean autoPipelining = true;
        private int maxBlocking = 256;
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
            addresses = List.of(ServerAddress.parse("address", notNull(address, "address"), Protocol.DEFAULT_PORT));
            primaryName = null;
            return this;
        }

        /**
         * In place of an address: follows the primary that these sentinels know by this name. They are reached with the
         * timeouts and TLS of the {@link #clientConfig}, and their port defaults to 26379.
         *
         * @throws InvalidSettingException if the name is blank, or an address is malformed or there is none
         */
        public Builder sentinels(String primaryName, Collection<String> sentinels) {
            if (notNull(primaryName, "primaryName").isBlank()) {
                throw new InvalidSettingException(
                        "The name that the sentinels have for the primary is blank", "sentinels");
            }
            addresses = ServerAddress.parseAll("sentinels", sentinels, Protocol.DEFAULT_SENTINEL_PORT);
            this.primaryName = primaryName.strip();
            return this;
        }

        /** The login at the sentinels, which never get the primary's. A null user is their default one. */
        public Builder sentinelLogin(@Nullable String user, String password) {
            sentinelLogin = new DefaultRedisCredentials(user, notNull(password, "password"));
            return this;
        }

        /** Whether small commands share connections when all are busy, instead of waiting for one. Default true. */
        public Builder autoPipelining(boolean autoPipelining) {
            this.autoPipelining = autoPipelining;
            return this;
        }

        /**
         * The most connections for blocking commands and subscriptions, on top of {@code max-active}. Default 256.
         *
         * @throws InvalidSettingException if it is out of range
         */
        public Builder maxBlocking(int maxBlocking) {
            if (maxBlocking < 1 || maxBlocking > 65_536) {
                throw new InvalidSettingException(
                        "max-blocking must be from 1 to 65536, but is " + maxBlocking, "max-blocking");
            }
            this.maxBlocking = maxBlocking;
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
            if (addresses.isEmpty()) {
                throw new InvalidSettingException(
                        "address is not set: give Redis's host:port, or its sentinels", "address");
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
            var sentinels = primaryName == null ? null : new Sentinels(primaryName, addresses, uniform, sentinelLogin);
            RedisConnections connections = new RedisConnections(addresses.get(0), sentinels, uniform);
            String server = primaryName == null ? addresses.get(0).toString() : primaryName;
            return new RedisPool(ConnectionPool.create(name, server, connections, settings), connections, this);
        }
    }
}
