package dev.connpool.ssdb.internal;

import dev.connpool.client.ClientOptions;
import dev.connpool.client.Deadline;
import dev.connpool.client.Watchdog;
import dev.connpool.core.BalancedPool;
import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.ssdb.internal.pipeline.Pipeliner;
import dev.connpool.ssdb.internal.protocol.SsdbConnection;
import dev.connpool.ssdb.internal.protocol.SsdbConnectionFactory;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The masters, or the replicas: servers that can stand in for each other, behind one pool. */
record ServerGroup(
        ConnectionPool<SsdbConnection> pool,
        Pipeliner pipeliner,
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
        if (addresses.size() == 1) {
            pool = ConnectionPool.builder(client.name(), factories.apply(addresses.get(0)))
                    .settings(settings)
                    .scheduler(scheduler)
                    .build();
        } else {
            BalancedPool<ServerAddress, SsdbConnection> balanced = BalancedPool.<ServerAddress, SsdbConnection>builder(
                            client.name(), addresses, factories)
                    .settings(settings)
                    .policy(policy)
                    .scheduler(client.claimScheduler())
                    .build();
            pool = balanced;
            failback = policy == Policy.IN_ORDER ? new Failback(balanced, scheduler) : null;
        }
        int serversInUse = policy == Policy.IN_ORDER ? 1 : addresses.size();
        Pipeliner pipeliner = new Pipeliner(
                pool,
                failback != null ? failback::acquireAsync : pool::acquireAsync,
                serversInUse,
                options.autoPipelining(),
                scheduler,
                watchdog);
        return new ServerGroup(pool, pipeliner, failback, addresses.size(), pool.server());
    }

    /** Counts a call until {@link #leave}, and tells whether it should share a connection. */
    boolean enter(boolean small, Deadline deadline) {
        if (failback != null) {
            failback.enter(deadline);
        }
        return pipeliner.enter(small);
    }

    void leave(boolean small) {
        pipeliner.leave(small);
        if (failback != null) {
            failback.leave();
        }
    }

    Lease<SsdbConnection> acquire(Duration maxWait) {
        return failback != null ? failback.acquire(maxWait) : pool.acquire(maxWait);
    }
}
