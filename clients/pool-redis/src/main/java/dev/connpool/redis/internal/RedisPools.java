package dev.connpool.redis.internal;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolListener;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.exceptions.JedisConnectionException;

/**
 * The two pools of one Redis. Blocking commands and subscriptions have the second to themselves, so that they can never
 * take the connection of the command that would wake them.
 */
public final class RedisPools extends ForwardingPoolOwner {
    private final ConnectionPool<TrackedConnection> main;
    private final ConnectionPool<TrackedConnection> blocking;
    private final RedisConnections connections;
    private final @Nullable Sentinels sentinels;
    private final Scheduler scheduler;
    private final AtomicInteger timesBlockingEnded = new AtomicInteger();
    private volatile boolean closed;
    private volatile boolean suspended;

    /** The second pool is suspended until it is needed, since a running pool opens connections to watch its server. */
    private volatile boolean blockingStarted;

    private RedisPools(
            ConnectionPool<TrackedConnection> main,
            int maxBlocking,
            RedisConnections connections,
            @Nullable Sentinels sentinels,
            Scheduler scheduler) {
        super(main);
        this.main = main;
        this.blocking = ConnectionPool.builder(main.name() + "-blocking", connections)
                .defaultServer(main.server() + " (blocking)")
                .settings(onDemand(main.settings(), maxBlocking))
                .build();
        this.connections = connections;
        this.sentinels = sentinels;
        this.scheduler = scheduler;
        this.suspended = main.settings().suspended();
    }

    /** Creates pools on the primary that {@code sentinels} name, or without them on {@code address}. */
    public static RedisPools create(
            String name,
            ServerAddress address,
            @Nullable Sentinels sentinels,
            JedisClientConfig config,
            PoolSettings settings,
            int maxBlocking) {
        Scheduler scheduler = Scheduler.shared();
        try {
            RedisConnections connections = new RedisConnections(address, sentinels, config, scheduler::execute);
            var main = ConnectionPool.builder(name, connections)
                    .defaultServer(sentinels == null ? address.toString() : sentinels.primaryName())
                    .settings(settings)
                    .build();
            RedisPools pools = new RedisPools(main, maxBlocking, connections, sentinels, scheduler);
            connections.onDemotion(pools::evictAll);
            pools.listenToSentinels(!settings.suspended());
            return pools;
        } catch (RuntimeException failure) {
            scheduler.close();
            throw failure;
        }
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

    /** Where connections lead, as last known. */
    public ServerAddress address() {
        HostAndPort address = connections.address();
        return new ServerAddress(address.getHost(), address.getPort());
    }

    boolean hasSentinels() {
        return sentinels != null;
    }

    ConnectionPool<TrackedConnection> main() {
        return main;
    }

    Scheduler scheduler() {
        return scheduler;
    }

    Lease<TrackedConnection> borrow(boolean toBlock) {
        ConnectionPool<TrackedConnection> pool = toBlock ? blocking : main;
        if (toBlock && !blockingStarted && !suspended) {
            blockingStarted = true;
            CompletableFuture<Void> unused = blocking.resume();
        }
        try {
            return pool.acquire();
        } catch (PoolException failure) {
            throw notLent(pool, failure);
        }
    }

    /** What Jedis's users catch, and what Spring translates to RedisConnectionFailureException. */
    JedisConnectionException notLent(ConnectionPool<?> pool, PoolException failure) {
        if (failure instanceof PoolUnavailableException) {
            // Redis locks no account, so a refused login can be tried again soon: the password may have changed.
            pool.probe();
        }
        boolean full = pool.equals(blocking) && failure instanceof PoolTimeoutException;
        String advice = full ? " (the size of this pool is set by max-blocking)" : "";
        return new JedisConnectionException(failure.getMessage() + advice, failure);
    }

    /** Ends the blocking commands and subscriptions that are under way, and replaces the connections. */
    public void endBlockingCalls() {
        timesBlockingEnded.incrementAndGet();
        // Listed first, since evicting opens replacements, on which later calls must be able to block.
        List<TrackedConnection> outdated = connections.present();
        evictAll();
        outdated.forEach(TrackedConnection::stopBlocking);
    }

    /** Changes before blocking calls are ended on purpose, so that a subscriber can tell that from a lost connection. */
    int timesBlockingEnded() {
        return timesBlockingEnded.get();
    }

    private void listenToSentinels(boolean listen) {
        Sentinels group = sentinels;
        if (group != null && listen) {
            group.listen(() -> connections.locate(group));
        } else if (group != null) {
            group.stopListening();
        }
    }

    @Override
    public List<ConnectionPool<?>> pools() {
        return List.of(main, blocking);
    }

    @Override
    public void evictAll() {
        pools().forEach(ConnectionPool::evictAll);
    }

    @Override
    public void reconfigure(PoolSettings settings) {
        main.reconfigure(settings);
        blocking.reconfigure(onDemand(settings, blocking.settings().maxActive()));
    }

    @Override
    public void addListener(PoolListener listener) {
        pools().forEach(pool -> pool.addListener(listener));
    }

    @Override
    public void removeListener(PoolListener listener) {
        pools().forEach(pool -> pool.removeListener(listener));
    }

    @Override
    public CompletableFuture<Void> resume() {
        listenToSentinels(!closed);
        suspended = false;
        return main.resume();
    }

    @Override
    public CompletableFuture<Void> suspend() {
        suspended = true;
        blockingStarted = false;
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
        pools().forEach(pool -> pool.close(drainTimeout));
        scheduler.close();
    }

    /** A call that waits for data would outlast any drain, so it is ended now. */
    private CompletableFuture<Void> drained(CompletableFuture<?>... drains) {
        listenToSentinels(false);
        timesBlockingEnded.incrementAndGet();
        connections.present().forEach(TrackedConnection::stopBlocking);
        return CompletableFuture.allOf(drains);
    }
}
