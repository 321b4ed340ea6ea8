package dev.connpool.ssdb.internal;

import static dev.connpool.client.Arguments.notNegative;
import static dev.connpool.client.Arguments.notNull;

import dev.connpool.client.Watchdog;
import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.PoolListener;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A client's masters and replicas, with the controls of all their pools. Only the masters decide whether it is available. */
public final class Servers extends ForwardingPoolOwner {
    final ServerGroup masters;
    final LargeValues largeValues = new LargeValues();
    final Scheduler scheduler;
    final Watchdog watchdog;

    /** The masters, and then the replicas if there are any. */
    private final List<ServerGroup> groups;

    private Servers(List<ServerGroup> groups, Scheduler scheduler, Watchdog watchdog) {
        super(groups.get(0).pool());
        this.masters = groups.get(0);
        this.groups = groups;
        this.scheduler = scheduler;
        this.watchdog = watchdog;
    }

    /** Creates the pools and waits for their first connections. */
    public static Servers open(SsdbOptions options) {
        Scheduler scheduler = options.client().claimScheduler();
        Watchdog watchdog = new Watchdog(options.client(), scheduler);
        PoolSettings settings = options.client().pool();
        List<ServerGroup> groups = new ArrayList<>();
        try {
            groups.add(ServerGroup.open(options.masters(), Policy.IN_ORDER, settings, options, scheduler, watchdog));
            if (!options.replicas().isEmpty()) {
                groups.add(ServerGroup.open(
                        options.replicas(), Policy.LEAST_LOADED, optional(settings), options, scheduler, watchdog));
            }
            return new Servers(List.copyOf(groups), scheduler, watchdog);
        } catch (RuntimeException | Error e) {
            groups.forEach(group -> group.pool().close(Duration.ZERO));
            scheduler.close();
            throw e;
        }
    }

    /** The replicas, or the masters if there is none that is known to answer. */
    ServerGroup forStaleRead() {
        ServerGroup replicas = groups.get(groups.size() - 1);
        if (replicas.pool().isAvailable()) {
            return replicas;
        }
        replicas.pool().probe();
        return masters;
    }

    @Override
    public List<ConnectionPool<?>> pools() {
        return groups.stream().flatMap(group -> group.pool().pools().stream()).toList();
    }

    @Override
    public void resize(int maxActive) {
        groups.forEach(group -> group.pool().resize(maxActive));
    }

    @Override
    public void reconfigure(PoolSettings settings) {
        masters.pool().reconfigure(notNull(settings, "settings"));
        groups.stream().skip(1).forEach(replicas -> replicas.pool().reconfigure(optional(settings)));
    }

    @Override
    public void evictAll() {
        groups.forEach(group -> group.pool().evictAll());
    }

    @Override
    public CompletableFuture<Void> suspend() {
        return onAll(PoolOwner::suspend);
    }

    @Override
    public CompletableFuture<Void> resume() {
        return onAll(PoolOwner::resume);
    }

    @Override
    public void addListener(PoolListener listener) {
        groups.forEach(group -> group.pool().addListener(listener));
    }

    @Override
    public void removeListener(PoolListener listener) {
        groups.forEach(group -> group.pool().removeListener(listener));
    }

    @Override
    public void close(Duration drainTimeout) {
        // All pools drain at once. Each pool's own close then knows how to wait, even on a listener's thread.
        CompletableFuture<Void> unused = closePools(drainTimeout);
        groups.forEach(group -> group.pool().close(drainTimeout));
        scheduler.close();
    }

    @Override
    public CompletableFuture<Void> closeAsync(Duration drainTimeout) {
        return closePools(drainTimeout).whenComplete((closed, failure) -> scheduler.close());
    }

    private CompletableFuture<Void> closePools(Duration drainTimeout) {
        notNegative(drainTimeout, "drain-timeout");
        return onAll(pool -> pool.closeAsync(drainTimeout));
    }

    private CompletableFuture<Void> onAll(Function<PoolOwner, CompletableFuture<Void>> action) {
        return CompletableFuture.allOf(
                groups.stream().map(ServerGroup::pool).map(action).toArray(CompletableFuture<?>[]::new));
    }

    /** The masters can serve every read, so an application starts without its replicas. */
    private static PoolSettings optional(PoolSettings settings) {
        return settings.toBuilder().required(false).build();
    }
}
