package dev.connpool.autoconfigure.actuate;

import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * The meters of one server's pool. Gauges and counters read the pool when they are scraped, so a
 * borrow pays nothing for them. None has a base unit, which would change its name in Prometheus.
 */
final class ServerMeters {

    private final MeterRegistry registry;
    private final Tags tags;
    private final ConnectionPool<?> pool;
    private final List<Meter> meters = new ArrayList<>();
    private final Timer waits;
    private final Timer usage;
    private final Timer connect;

    ServerMeters(MeterRegistry registry, Tags tags, ConnectionPool<?> pool) {
        this.registry = registry;
        this.tags = tags;
        this.pool = pool;
        gauge("pool.idle", "Connections that nobody has borrowed", PoolStats::idle);
        gauge("pool.busy", "Connections that are lent", PoolStats::busy);
        gauge("pool.waiters", "Borrowers waiting for a connection", PoolStats::waiters);
        gauge("pool.max", "Most connections allowed", PoolStats::maxActive);
        gauge("pool.up", "1 if the server can be reached, otherwise 0", stats -> stats.available() ? 1 : 0);
        counter("pool.borrows", "Connections borrowed", tags, PoolStats::borrows);
        counter("pool.opened", "Connections opened", tags, PoolStats::opened);
        counter("pool.timeouts", "Borrows that got no connection in time", tags, PoolStats::timeouts);
        counter("pool.leaks", "Leases reported as leaked", tags, PoolStats::leaks);
        for (CloseReason reason : CloseReason.values()) {
            Tags withReason = tags.and("reason", PoolReports.reasonName(reason));
            counter("pool.closed", "Connections closed", withReason, stats -> stats.closed(reason));
        }
        waits = timer("pool.wait", "Time to get a connection, for borrows that had to wait");
        usage = timer("pool.usage", "Time a connection was held, for a sample of leases");
        connect = timer("pool.connect", "Time to open a connection");
    }

    Timer waits() {
        return waits;
    }

    Timer usage() {
        return usage;
    }

    Timer connect() {
        return connect;
    }

    void remove() {
        meters.forEach(registry::remove);
    }

    private void gauge(String name, String description, ToDoubleFunction<PoolStats> value) {
        meters.add(Gauge.builder(name, pool, read -> value.applyAsDouble(read.stats()))
                .description(description)
                .tags(tags)
                .register(registry));
    }

    private void counter(String name, String description, Tags counterTags, ToDoubleFunction<PoolStats> value) {
        meters.add(FunctionCounter.builder(name, pool, read -> value.applyAsDouble(read.stats()))
                .description(description)
                .tags(counterTags)
                .register(registry));
    }

    private Timer timer(String name, String description) {
        Timer timer = Timer.builder(name).description(description).tags(tags).register(registry);
        meters.add(timer);
        return timer;
    }
}
