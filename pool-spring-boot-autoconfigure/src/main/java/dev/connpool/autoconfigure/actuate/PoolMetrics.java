package dev.connpool.autoconfigure.actuate;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolListener;
import dev.connpool.core.PoolOwner;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The meters of one pool or client, which come and go with its servers. Beans get them
 * automatically; bind one yourself for a pool that is not a bean.
 */
public final class PoolMetrics implements MeterBinder {

    private final String name;
    private final PoolOwner owner;

    /** Creates the binder; {@code name} is the value of the {@code pool} tag. */
    public PoolMetrics(String name, PoolOwner owner) {
        this.name = name;
        this.owner = owner;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        bind(registry);
    }

    Binding bind(MeterRegistry registry) {
        Binding binding = new Binding(registry);
        owner.addListener(binding);
        return binding;
    }

    /** The meters in one registry. */
    final class Binding implements PoolListener {

        private final MeterRegistry registry;
        private final @Nullable Gauge serversDown;
        private final Map<ConnectionPool<?>, ServerMeters> byPool = new ConcurrentHashMap<>();

        /** Guarded by this. */
        private final Map<String, ServerMeters> byServer = new HashMap<>();

        private Binding(MeterRegistry registry) {
            this.registry = registry;
            serversDown = KnownServers.areListedBy(owner)
                    ? Gauge.builder("pool.servers.down", owner, KnownServers::countDown)
                            .description("Servers of a cluster that are unreachable or listed as offline")
                            .tag("pool", name)
                            .register(registry)
                    : null;
        }

        boolean isOf(@Nullable PoolOwner other) {
            return owner.equals(other);
        }

        void unbind() {
            owner.removeListener(this);
            byPool.keySet().forEach(this::detached);
            if (serversDown != null) {
                registry.remove(serversDown);
            }
        }

        @Override
        public synchronized void attached(ConnectionPool<?> pool) {
            ServerMeters meters = byServer.computeIfAbsent(
                    PoolReports.serverName(pool),
                    server -> new ServerMeters(registry, Tags.of("pool", name, "server", server)));
            meters.add(pool);
            byPool.put(pool, meters);
        }

        @Override
        public synchronized void detached(ConnectionPool<?> pool) {
            ServerMeters meters = byPool.remove(pool);
            if (meters != null) {
                meters.remove(pool);
                if (meters.isEmpty()) {
                    byServer.values().remove(meters);
                    meters.unregister();
                }
            }
        }

        @Override
        public void opened(ConnectionPool<?> pool, Duration took) {
            record(pool, ServerMeters::connect, took);
        }

        @Override
        public void waited(ConnectionPool<?> pool, Duration took) {
            record(pool, ServerMeters::waits, took);
        }

        @Override
        public void used(ConnectionPool<?> pool, Duration took) {
            record(pool, ServerMeters::usage, took);
        }

        private void record(ConnectionPool<?> pool, Function<ServerMeters, Timer> timer, Duration took) {
            ServerMeters meters = byPool.get(pool);
            if (meters != null) {
                timer.apply(meters).record(took);
            }
        }
    }
}
