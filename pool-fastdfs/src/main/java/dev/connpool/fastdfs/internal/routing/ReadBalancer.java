package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.Borrowed;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.core.internal.balance.Balancer;
import dev.connpool.core.internal.balance.Endpoint;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Spreads downloads over the storages that have a file, by their load and latency. */
public final class ReadBalancer {
    /** Only storages that keep changing their addresses can reach it. */
    private static final int MAX_STORAGES = 32_768;

    private final Connections connections;
    private final Scheduler scheduler;
    private final Hedger hedger;
    private final Map<ServerAddress, Endpoint<Storage>> endpoints = new ConcurrentHashMap<>();

    ReadBalancer(Connections connections) {
        this.connections = connections;
        this.scheduler = connections.scheduler;
        this.hedger = new Hedger(scheduler);
    }

    /** Borrows from this storage, unless it is down or its pool is exhausted. */
    public @Nullable StorageRead tryOpen(Route route) {
        try {
            return connections
                    .pools
                    .tryAcquire(route.address())
                    .map(lease -> open(route, new Borrowed<>(lease)))
                    .orElse(null);
        } catch (PoolException unavailable) {
            return null;
        }
    }

    StorageRead open(Route route, Borrowed<FastDfsConnection> borrowed) {
        return new StorageRead(route, borrowed, endpoint(route), scheduler);
    }

    /** The storage for the next read, or null if none is healthy. Now and then it is a slow one, to see if it still is. */
    @Nullable
    Route choose(List<Route> routes) {
        List<Endpoint<Storage>> healthy = healthy(routes);
        if (healthy.isEmpty()) {
            return null;
        }
        ServerAddress chosen =
                Balancer.LEAST_LOADED.choose(healthy, scheduler::nanoTime).server().address;
        int index = 0;
        while (!routes.get(index).address().equals(chosen)) {
            index++;
        }
        return routes.get(index);
    }

    /** Those that are neither down, ejected nor slow. */
    List<Route> responsive(List<Route> routes) {
        List<Endpoint<Storage>> healthy = healthy(routes);
        return routes.stream()
                .filter(route -> {
                    Endpoint<Storage> endpoint = endpoint(route);
                    return healthy.contains(endpoint) && !endpoint.isEjected() && !Balancer.isSlow(endpoint, healthy);
                })
                .toList();
    }

    /**
     * Whether reads have all the storage's connections, but keep giving them back. Waiting for it alone is then as quick as
     * a {@link BorrowRace}, and saves the switch to a worker thread.
     */
    boolean isTurningOver(Route route) {
        Endpoint<Storage> endpoint = endpoint(route);
        return endpoint.inFlight() >= connections.pools.settings().maxActive()
                && endpoint.server().turningOverUntil - scheduler.nanoTime() > 0;
    }

    /** Waits for a connection to this storage, and counts towards its load meanwhile. */
    Lease<FastDfsConnection> acquire(Route route, Duration maxWait) throws IOException {
        Endpoint<Storage> endpoint = endpoint(route);
        endpoint.begin();
        try {
            return connections.acquire(route.address(), maxWait);
        } finally {
            endpoint.end();
        }
    }

    /** Waits for a connection to the chosen storage, or if that takes far longer than a read should, to any replica. */
    Route awaitConnection(BorrowRace race, Route chosen, List<Route> replicas) throws IOException {
        if (race.isWon()) {
            return race.awaitWinner();
        }
        Endpoint<Storage> endpoint = endpoint(chosen);
        endpoint.begin();
        try {
            race.awaitPreferred(Hedger.delay(usualLatency(replicas)));
            if (!race.isWon()) {
                race.add(responsive(without(chosen, replicas)));
            }
            Route winner = race.awaitWinner();
            if (!winner.isSameStorage(chosen)) {
                endpoint.failed(scheduler.nanoTime());
            }
            return winner;
        } finally {
            endpoint.end();
        }
    }

    /** Sends the request, and if the answer is far slower than usual, to another of the replicas too. */
    StorageRead send(StorageRead first, StorageRead.Request request, List<Route> replicas) throws IOException {
        return hedger.send(request, first, () -> openHedge(first.route(), replicas), () -> usualLatency(replicas));
    }

    private @Nullable StorageRead openHedge(Route slow, List<Route> replicas) {
        Route route = choose(responsive(without(slow, replicas)));
        StorageRead hedge = route == null ? null : tryOpen(route);
        if (hedge != null) {
            hedge.connection().useShortTimeout();
        }
        return hedge;
    }

    /** That of the quickest, or 0 if none is known. */
    private long usualLatency(List<Route> routes) {
        return routes.stream()
                .mapToLong(route -> endpoint(route).usualLatency())
                .filter(latency -> latency > 0)
                .min()
                .orElse(0);
    }

    private List<Endpoint<Storage>> healthy(List<Route> routes) {
        List<Endpoint<Storage>> healthy = new ArrayList<>(routes.size());
        for (Route route : routes) {
            if (connections.isHealthy(route.address())) {
                healthy.add(endpoint(route));
            }
        }
        return healthy;
    }

    private static List<Route> without(Route left, List<Route> routes) {
        return routes.stream().filter(route -> !route.isSameStorage(left)).toList();
    }

    private Endpoint<Storage> endpoint(Route route) {
        Endpoint<Storage> known = endpoints.get(route.address());
        if (known != null) {
            return known;
        }
        if (endpoints.size() >= MAX_STORAGES) {
            endpoints.clear();
        }
        return endpoints.computeIfAbsent(
                route.address(), address -> new Endpoint<>(new Storage(address, scheduler.nanoTime())));
    }

    static final class Storage {
        final ServerAddress address;

        /** Until then, it counts as having just given a connection back. */
        private volatile long turningOverUntil;

        private Storage(ServerAddress address, long now) {
            this.address = address;
            this.turningOverUntil = now;
        }

        void readEnded(long now) {
            turningOverUntil = now + Hedger.delay(0);
        }
    }
}
