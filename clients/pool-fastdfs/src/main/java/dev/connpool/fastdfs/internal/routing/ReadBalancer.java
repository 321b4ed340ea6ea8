package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.Borrowed;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolTimeoutException;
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
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Spreads downloads over the storages that have a file, by their load and latency. */
public final class ReadBalancer {
    /** Only storages that keep changing their addresses can reach it. */
    private static final int MAX_STORAGES = 32_768;

    /** A wait that lasts longer counts as a timeout of that storage's pool, and goes on at every replica. */
    private static final Duration LONGEST_WAIT_FOR_ONE = Duration.ofMillis(500);

    public final Hedger hedger;

    private final Connections connections;
    private final LongSupplier clock;
    private final Map<ServerAddress, Endpoint<Storage>> endpoints = new ConcurrentHashMap<>();

    ReadBalancer(Connections connections) {
        this.connections = connections;
        this.clock = connections.scheduler::nanoTime;
        this.hedger = new Hedger(connections.scheduler);
    }

    /** The storage for the next read, or null if none is healthy. Now and then it is a slow one, to see if it still is. */
    @Nullable
    Route choose(List<Route> routes) {
        if (routes.isEmpty()) {
            return null;
        }
        List<Endpoint<Storage>> candidates = endpoints(routes);
        Route chosen = routes.get(candidates.indexOf(Balancer.LEAST_LOADED.choose(candidates, clock)));
        return connections.isHealthy(chosen.address()) ? chosen : choose(without(chosen, routes));
    }

    /** Those that are neither down, ejected nor slow. */
    List<Route> responsive(List<Route> routes) {
        List<Route> responsive = new ArrayList<>(routes);
        responsive.removeIf(route -> !isUsable(route));
        List<Endpoint<Storage>> working = endpoints(responsive);
        responsive.removeIf(route -> Balancer.isSlow(endpoint(route), working));
        return responsive;
    }

    /**
     * Borrows from the chosen storage. If its pool is full, takes another replica's idle connection. If the wait takes far
     * longer than a read should, takes the first connection that any responsive replica frees, and ejects the chosen storage.
     *
     * @param switchTo is told the storage, if that may be another than the chosen one
     */
    Lease<FastDfsConnection> acquire(Route chosen, List<Route> replicas, Duration maxWait, Consumer<Route> switchTo)
            throws IOException {
        Lease<FastDfsConnection> idle = connections.tryAcquireIdle(chosen.address());
        if (idle != null) {
            return idle;
        }
        Endpoint<Storage> endpoint = endpoint(chosen);
        boolean isFull = endpoint.inFlight() >= connections.pools.settings().maxActive();
        if (isFull) {
            long tooSlow = Hedger.delay(endpoint.minLatency());
            for (Route other : replicas) {
                idle = isUsable(other) && endpoint(other).minLatency() < tooSlow
                        ? connections.tryAcquireIdle(other.address())
                        : null;
                if (idle != null) {
                    switchTo.accept(other);
                    return idle;
                }
            }
        }
        // A read that waits is load too.
        endpoint.begin();
        try {
            // While connections keep coming back, waiting for this storage alone is as quick, and
            // needs no worker thread.
            boolean waitsForOne = isFull
                    && maxWait.compareTo(LONGEST_WAIT_FOR_ONE) > 0
                    && endpoint.server().hasJustReturned(clock.getAsLong());
            if (!waitsForOne) {
                return acquireFromAny(chosen, replicas, maxWait, switchTo);
            }
            try {
                return connections.acquire(chosen.address(), LONGEST_WAIT_FOR_ONE);
            } catch (PoolTimeoutException stoppedComingBack) {
                return acquireFromAny(chosen, replicas, maxWait.minus(LONGEST_WAIT_FOR_ONE), switchTo);
            }
        } finally {
            endpoint.end();
        }
    }

    private Lease<FastDfsConnection> acquireFromAny(
            Route chosen, List<Route> replicas, Duration maxWait, Consumer<Route> switchTo) throws IOException {
        try (BorrowRace race = new BorrowRace(connections, chosen, maxWait)) {
            race.awaitPreferred(Hedger.delay(usualLatency(replicas)));
            if (!race.preferredHasLease()) {
                race.add(responsive(without(chosen, replicas)));
            }
            Route winner = race.awaitWinner();
            if (!winner.isSameStorage(chosen)) {
                endpoint(chosen).eject(clock.getAsLong());
                switchTo.accept(winner);
            }
            return race.take();
        }
    }

    /** Borrows from the best of the other replicas, unless that would mean waiting for a return. */
    @Nullable
    StorageRead openHedge(Route slow, List<Route> replicas) {
        Route route = choose(responsive(without(slow, replicas)));
        if (route == null) {
            return null;
        }
        try {
            Borrowed<FastDfsConnection> borrowed =
                    connections.attemptsWithoutWaiting(route.address()).borrow();
            borrowed.connection().useShortTimeout();
            return new StorageRead(this, route, List.of(), borrowed);
        } catch (IOException noneToSpare) {
            return null;
        }
    }

    /** That of the quickest, or 0 if none is known. */
    long usualLatency(List<Route> routes) {
        long least = 0;
        for (Route route : routes) {
            long latency = endpoint(route).medianLatency();
            if (latency > 0 && (least == 0 || latency < least)) {
                least = latency;
            }
        }
        return least;
    }

    Endpoint<Storage> endpoint(Route route) {
        Endpoint<Storage> known = endpoints.get(route.address());
        if (known != null) {
            return known;
        }
        if (endpoints.size() >= MAX_STORAGES) {
            endpoints.clear();
        }
        return endpoints.computeIfAbsent(route.address(), address -> new Endpoint<>(new Storage(clock.getAsLong())));
    }

    private boolean isUsable(Route route) {
        return !endpoint(route).isEjected() && connections.isHealthy(route.address());
    }

    private List<Endpoint<Storage>> endpoints(List<Route> routes) {
        List<Endpoint<Storage>> found = new ArrayList<>(routes.size());
        for (Route route : routes) {
            found.add(endpoint(route));
        }
        return found;
    }

    private static List<Route> without(Route left, List<Route> routes) {
        return routes.stream().filter(route -> !route.isSameStorage(left)).toList();
    }

    /** When a read last gave one of a storage's connections back. */
    static final class Storage {
        private volatile long returnedAt;

        private Storage(long now) {
            returnedAt = now - Hedger.LEAST_DELAY;
        }

        void returned(long now) {
            returnedAt = now;
        }

        private boolean hasJustReturned(long now) {
            return now - returnedAt < Hedger.LEAST_DELAY;
        }
    }
}
