package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The order in which one call tries storages. A subclass offers routes stage by stage, so that a tracker is asked for
 * more only after a failure. Each storage is tried once, or a few times if only its connection was lost, and those that
 * are down or seem frozen come last.
 */
public abstract class Plan {
    public final Cluster cluster;
    public final OperationContext call;

    private final Deque<Route> queue = new ArrayDeque<>(2);
    private final List<ServerAddress> offered = new ArrayList<>(2);
    private final List<Route> lastResorts = new ArrayList<>(0);
    private final Map<Route, IOException> failures = new LinkedHashMap<>();
    private @Nullable Route current;
    private int stage;
    private int lostConnections;
    private boolean onLastResorts;

    Plan(Cluster cluster, OperationContext call) {
        this.cluster = cluster;
        this.call = call;
    }

    /** Offers the routes of a stage, counted from 0. False if there is no such stage. */
    abstract boolean offerStage(int stage);

    /** The exception for a call that no storage has served. */
    abstract FastDfsException finalException();

    /** Runs the exchange on one storage after another until one serves it. */
    public final <T extends @Nullable Object> T run(Connections.Exchange<T> exchange) {
        while (true) {
            try (Connections.Borrowed borrowed = borrow()) {
                return exchange.run(borrowed.connection());
            } catch (IOException e) {
                failed(e);
            }
        }
    }

    /** Borrows a connection to the next storage, or throws the final exception. */
    public Connections.Borrowed borrow() throws IOException {
        while (queue.isEmpty()) {
            if (onLastResorts) {
                throw finalException();
            }
            if (!offerStage(stage++)) {
                onLastResorts = true;
                queue.addAll(lastResorts);
            }
        }
        Route route = queue.removeFirst();
        current = route;
        call.goesTo(route.address());
        return acquire(route);
    }

    /** Borrows from this storage. A subclass may {@linkplain #switchTo switch to} another that is free sooner. */
    Connections.Borrowed acquire(Route route) throws IOException {
        return cluster.connections.borrow(route.address());
    }

    /** Makes this the current storage. The one that it replaces has not failed, and so is next in line. */
    final void switchTo(Route route) {
        if (!route.isSameStorage(current())) {
            queue.removeIf(route::isSameStorage);
            offered.add(route.address());
            tryCurrentAgain();
            current = route;
            call.goesTo(route.address());
        }
    }

    /** Those of the storages that have not failed this call. */
    final List<Route> notFailed(List<Route> routes) {
        return failures.isEmpty()
                ? routes
                : routes.stream()
                        .filter(route -> failures.keySet().stream().noneMatch(route::isSameStorage))
                        .toList();
    }

    /** Records the failure of the current storage. It throws if trying another cannot help or is not safe. */
    public void failed(IOException failure) {
        call.checkInterrupt(failure);
        failures.put(current(), failure);
        if (ErrorStatusException.is(failure, ErrorStatusException.INVALID)
                || ErrorStatusException.is(failure, ErrorStatusException.EXISTS)) {
            throw call.typed(failure, OperationContext.describe(failure));
        }
        if (Connections.isLost(failure) && ++lostConnections < Connections.TRIES_ON_ONE_SERVER) {
            tryCurrentAgain();
        } else {
            lostConnections = 0;
        }
    }

    final void offer(Route route) {
        if (!offered.contains(route.address())) {
            offered.add(route.address());
            if (cluster.connections.isHealthy(route.address())) {
                queue.add(route);
            } else {
                lastResorts.add(route);
            }
        }
    }

    public final Route current() {
        return Objects.requireNonNull(current);
    }

    public final void tryCurrentAgain() {
        queue.addFirst(current());
    }

    final void tryCurrentLast() {
        lastResorts.add(current());
    }

    /** A transfer has moved on, so a later loss of its connection is a new matter. */
    public final void progressed() {
        lostConnections = 0;
    }

    final boolean isOnLastResorts() {
        return onLastResorts;
    }

    final Map<Route, IOException> failures() {
        return failures;
    }

    /** An exception of the type of {@code decisive}, which tells what each storage did. */
    public final FastDfsException summary(IOException decisive, String remark) {
        StringJoiner reasons = new StringJoiner("; ", "", remark);
        failures.forEach((route, failure) -> {
            call.goesTo(route.address());
            String server = failures.size() == 1 ? "" : route.address() + ": ";
            String origin = failure instanceof Connections.Unreachable ? " (" + route.origin() + ")" : "";
            reasons.add(server + OperationContext.describe(failure) + origin);
        });
        return call.typed(decisive, reasons.toString());
    }

    final FastDfsException noStorage(@Nullable String group) {
        String where = group == null ? "" : " in the group " + group;
        return call.unavailable("no storage is available" + where + ": the tracker knows of none that is active", null);
    }
}
