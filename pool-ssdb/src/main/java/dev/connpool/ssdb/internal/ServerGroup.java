package dev.connpool.ssdb.internal;

import dev.connpool.client.ClientOptions;
import dev.connpool.client.Watchdog;
import dev.connpool.core.BalancedPool;
import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.ssdb.internal.pipeline.Pipeliner;
import dev.connpool.ssdb.internal.protocol.SsdbConnection;
import dev.connpool.ssdb.internal.protocol.SsdbConnectionFactory;
import java.util.List;
import java.util.function.Function;

/** The masters, or the replicas: servers that can stand in for each other, behind one pool. */
record ServerGroup(ConnectionPool<SsdbConnection> pool, Pipeliner pipeliner, int size, String name) {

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
        ConnectionPool<SsdbConnection> pool = addresses.size() == 1
                ? ConnectionPool.builder(client.name(), factories.apply(addresses.get(0)))
                        .settings(settings)
                        .scheduler(scheduler)
                        .build()
                : BalancedPool.<ServerAddress, SsdbConnection>builder(client.name(), addresses, factories)
                        .settings(settings)
                        .policy(policy)
                        .scheduler(client.claimScheduler())
                        .build();
        int serversInUse = policy == Policy.IN_ORDER ? 1 : addresses.size();
        Pipeliner pipeliner = new Pipeliner(pool, serversInUse, options.autoPipelining(), scheduler, watchdog);
        return new ServerGroup(pool, pipeliner, addresses.size(), pool.server());
    }
}
