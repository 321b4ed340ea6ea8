package dev.connpool.ssdb.internal;

import dev.connpool.client.ClientOptions;
import dev.connpool.client.Pipeliner;
import dev.connpool.client.Watchdog;
import dev.connpool.core.BalancedPool;
import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.ssdb.internal.protocol.SsdbConnection;
import dev.connpool.ssdb.internal.protocol.SsdbConnectionFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The masters, or the replicas: servers that can stand in for each other, behind one pool. */
record ServerGroup(
        ConnectionPool<SsdbConnection> pool,
        Pipeliner<SsdbConnection, RoundTrip> pipeliner,
        @Nullable Failback failback,
        int size,
        String name) {

    static ServerGroup open(
            List<ServerAddress> addresses,
            Policy policy,
            PoolSettings settings,
            SsdbOptions options,
            Scheduler scheduler,
            Watchdog watchdog) {
        ClientOptions client = options.client();
        boolean replaceable = addresses.size() > 1 || policy == Policy.LEAST_LOADED;
        Function<ServerAddress, SsdbConnectionFactory> factories = address ->
                new SsdbConnectionFactory(address, options.password(), watchdog, replaceable, options.maxReply());
        ConnectionPool<SsdbConnection> pool;
        Failback failback = null;
        if (!replaceable) {
            pool = ConnectionPool.builder(client.name(), factories.apply(addresses.get(0)))
                    .settings(settings)
                    .scheduler(scheduler)
                    .build();
        } else {
            BalancedPool<ServerAddress, SsdbConnection> balanced = BalancedPool.<ServerAddress, SsdbConnection>builder(
                            client.name(), addresses, factories)
                    .settings(settings)
                    .policy(policy)
                    // The masters can stand in for replicas that are down.
                    .failFast(policy == Policy.LEAST_LOADED)
                    .scheduler(client.claimScheduler())
                    .build();
            pool = balanced;
            if (policy == Policy.IN_ORDER) {
                failback = new Failback(balanced, factories, scheduler);
                watchdog.reportSuspectsTo(new FreezeDetector(balanced, factories, scheduler, watchdog)::suspect);
            }
        }
        var pipeliner = new Pipeliner<>(pool, new BatchSender(pool, failback), scheduler, options.autoPipelining());
        return new ServerGroup(pool, pipeliner, failback, addresses.size(), pool.server());
    }

    /** As {@link Pipeliner#run}, after a write has waited for a failback that is under way. */
    void run(RoundTrip trip, long maxWait, Duration timeout) throws ExecutionException {
        long held = 0;
        if (failback != null) {
            held = trip.writes ? failback.awaitSwitch(maxWait / 2) : 0;
            trip.expectedMaster = failback.masterForCall();
        }
        pipeliner.run(trip, Duration.ofNanos(maxWait - Math.min(held, maxWait / 2)), timeout);
    }
}
