package dev.connpool.core;

import static dev.connpool.core.internal.Arguments.notNegative;
import static dev.connpool.core.internal.Arguments.notNull;

import dev.connpool.core.internal.Executions;
import dev.connpool.core.internal.Log;
import dev.connpool.core.internal.ServerList;
import dev.connpool.core.internal.StatsSnapshot;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One pool over several servers, any of which can do the work. It fails over only while borrowing, within the borrower's
 * one deadline, and never repeats work by itself. A server that fails three calls in a row, or has room yet lends nothing,
 * is ejected: it gets no calls for a time that grows, and then none until {@link ConnectionFactory#isAlive} has passed.
 *
 * <p>Each server has a plain pool with these settings, which {@link #pools} lists and listeners hear. {@code max-total}
 * and {@code max-waiters} count over all servers, and {@code required} asks for one that can be reached.
 *
 * @param <K> names a server, with {@code equals} and {@code hashCode}
 */
public final class BalancedPool<K, C> extends ForwardingPoolOwner implements ConnectionPool<C> {

    /** How a server is chosen. */
    public enum Policy {
        /** Spreads the load, preferring servers that are less busy and quicker. The default. */
        LEAST_LOADED,

        /** As {@link #LEAST_LOADED}, but stays with a server that keeps answering within a millisecond and has room. */
        STICKY,

        /** Uses the first server that can be reached, however busy it is, and goes back to an earlier one that recovers. */
        IN_ORDER,

        /** As {@link #IN_ORDER}, but while that server's connections are all in use, takes the first that any other frees. */
        FIRST_FREE
    }

    private final KeyedPool<K, C> pools;
    private final ServerList<K, C> list;

    private BalancedPool(KeyedPool<K, C> pools, List<K> servers, Policy policy, boolean failFast) {
        super(pools);
        this.pools = pools;
        pools.keep(servers);
        list = new ServerList<>(pools.serversOf(servers), policy, failFast);
    }

    /**
     * Creates a pool that spreads the load. The servers start in parallel, and are waited for as in {@link
     * ConnectionPool#create}.
     *
     * @param servers at least one; repeats count once
     * @param factories makes the factory of a server, without I/O; its {@link ConnectionFactory#server} tells the servers
     *     apart in meters, and is the key's text if it is left empty
     * @throws PoolUnavailableException if {@code required} is set and no server can be reached
     */
    public static <K, C> BalancedPool<K, C> create(
            String name,
            Collection<? extends K> servers,
            Function<? super K, ? extends ConnectionFactory<C>> factories,
            PoolSettings settings) {
        return BalancedPool.<K, C>builder(name, servers, factories)
                .settings(settings)
                .build();
    }

    /** For another policy, or a clock of its own. The arguments are those of {@link #create}. */
    public static <K, C> Builder<K, C> builder(
            String name,
            Collection<? extends K> servers,
            Function<? super K, ? extends ConnectionFactory<C>> factories) {
        return new Builder<>(name, servers, factories);
    }

    /** The present servers, in the order given. */
    public List<K> servers() {
        return list.servers().stream().map(server -> server.key).toList();
    }

    /**
     * Replaces the list of servers. New ones start as in {@link #create} while the old list still serves. A removed one
     * then lends nothing more, and its borrowers have {@code drain-timeout} to finish, which this does not wait for.
     *
     * @throws PoolUnavailableException if {@code required} is set, servers were added and none in the list can be
     *     reached; after any exception the old list stands
     */
    public synchronized void setServers(Collection<? extends K> servers) {
        List<K> wanted = checked(servers);
        try {
            pools.keep(wanted);
            list.setServers(pools.serversOf(wanted));
        } finally {
            pools.retainOnly(servers());
        }
    }

    private static <K> List<K> checked(Collection<? extends K> servers) {
        if (notNull(servers, "servers").isEmpty()) {
            throw new InvalidSettingException("servers is empty: give at least one", "servers");
        }
        return servers.stream()
                .<K>map(server -> notNull(server, "each of the servers"))
                .distinct()
                .toList();
    }

    /** The plain pool of one server, for its counts or for work that must reach that very server. */
    public Optional<ConnectionPool<C>> find(K server) {
        return pools.find(notNull(server, "server"));
    }

    /**
     * The server that a lease's connection goes to.
     *
     * @throws IllegalArgumentException if the lease did not come straight from this pool
     */
    public K serverOf(Lease<?> lease) {
        return list.serverOf(notNull(lease, "lease"))
                .orElseThrow(() -> new IllegalArgumentException(this + " did not lend this lease"));
    }

    /** As {@link KeyedPool#eject}. */
    public void eject(K server) {
        pools.eject(server);
    }

    /** As {@link KeyedPool#isAvailable(Object)}. */
    public boolean isUsable(K server) {
        return pools.isAvailable(server);
    }

    @Override
    public Lease<C> acquire() {
        return list.acquire(pools.settings().maxWait());
    }

    @Override
    public Lease<C> acquire(Duration maxWait) {
        return list.acquire(notNegative(maxWait, "max-wait"));
    }

    @Override
    public Optional<Lease<C>> tryAcquire() {
        return Optional.ofNullable(list.acquire(Duration.ZERO, true));
    }

    @Override
    public CompletableFuture<Lease<C>> acquireAsync(Duration maxWait) {
        return list.acquireAsync(notNegative(maxWait, "max-wait"));
    }

    @Override
    public <R extends @Nullable Object, E extends Exception> R executeIdempotent(ConnectionCallback<C, R, E> callback)
            throws E {
        return Executions.executeIdempotent(this::acquire, settings().maxWait(), pools.scheduler::nanoTime, callback);
    }

    @Override
    public void probe() {
        pools().forEach(ConnectionPool::probe);
    }

    /** The names of all its servers, separated by commas. */
    @Override
    public String server() {
        return list.servers().stream().map(server -> server.pool.server()).collect(Collectors.joining(","));
    }

    /** The counts of the present servers together. A borrower that waits for several of them counts once. */
    @Override
    public PoolStats stats() {
        return StatsSnapshot.sum(
                list.servers().stream().map(server -> server.pool.stats()).toList(),
                list.waiters(),
                settings().maxTotal().orElse(Integer.MAX_VALUE));
    }

    @Override
    public CompletableFuture<Void> closeAsync(Duration drainTimeout) {
        return pools.closeAsync(drainTimeout);
    }

    @Override
    public String toString() {
        return Log.oneLine("Pool '" + name() + "' (" + server() + ")");
    }

    /** Creates a balanced pool that needs more than {@link BalancedPool#create} offers. */
    public static final class Builder<K, C> {
        private final String name;
        private final List<K> servers;
        private final Function<? super K, ? extends ConnectionFactory<C>> factories;
        private PoolSettings settings = PoolSettings.builder().build();
        private Policy policy = Policy.LEAST_LOADED;
        private boolean failFast;
        private @Nullable Scheduler scheduler;

        private Builder(
                String name,
                Collection<? extends K> servers,
                Function<? super K, ? extends ConnectionFactory<C>> factories) {
            this.name = notNull(name, "name");
            this.servers = checked(servers);
            this.factories = notNull(factories, "factories");
        }

        /** The settings, in place of the defaults. */
        public Builder<K, C> settings(PoolSettings settings) {
            this.settings = notNull(settings, "settings");
            return this;
        }

        /** How a server is chosen. */
        public Builder<K, C> policy(Policy policy) {
            this.policy = notNull(policy, "policy");
            return this;
        }

        /**
         * Whether a borrow fails at once when every server is down, instead of waiting out a short outage: for replicas
         * whose primary can stand in. Default false.
         */
        public Builder<K, C> failFast(boolean failFast) {
            this.failFast = failFast;
            return this;
        }

        /** The clock and threads to use, which the pool closes when it closes. By default it uses the shared ones. */
        public Builder<K, C> scheduler(Scheduler scheduler) {
            this.scheduler = notNull(scheduler, "scheduler");
            return this;
        }

        /** Creates the pool, as {@link BalancedPool#create} does. */
        public BalancedPool<K, C> build() {
            KeyedPool<K, C> pools = new KeyedPool<>(name, factories, settings, scheduler);
            try {
                return new BalancedPool<>(pools, servers, policy, failFast);
            } catch (RuntimeException | Error e) {
                pools.close(Duration.ZERO);
                throw e;
            }
        }
    }
}
