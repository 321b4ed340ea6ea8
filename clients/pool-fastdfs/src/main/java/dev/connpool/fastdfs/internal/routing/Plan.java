package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.Lease;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.time.Duration;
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
 * are down or stalled come last.
 */
public abstract class Plan extends Failover<FastDfsException> {
    final Cluster cluster;

    private final Deque<Route> queue = new ArrayDeque<>(2);
    private final List<ServerAddress> offered = new ArrayList<>(2);
    private final List<Route> lastResorts = new ArrayList<>(0);
    private final Map<Route, IOException> failures = new LinkedHashMap<>();
    private @Nullable Route current;
    private int stage;
    private boolean onLastResorts;

    Plan(Cluster cluster, OperationContext call) {
        super(cluster.connections, call);
        this.cluster = cluster;
    }

    /** Offers the routes of a stage, counted from 0. False if there is no such stage. */
    abstract boolean offerStage(int stage);

    @Override
    protected final boolean nextServer() {
        while (queue.isEmpty()) {
            if (onLastResorts) {
                return false;
            }
            if (!offerStage(stage++)) {
                onLastResorts = true;
                queue.addAll(lastResorts);
            }
        }
        current = queue.removeFirst();
        return true;
    }

    @Override
    protected Lease<FastDfsConnection> acquire(Duration maxWait) throws IOException {
        call.goesTo(current().address());
        return acquire(current(), maxWait);
    }

    /** Borrows from this storage. A subclass may {@linkplain #switchTo switch to} another that is free sooner. */
    Lease<FastDfsConnection> acquire(Route route, Duration maxWait) throws IOException {
        return cluster.connections.acquire(route.address(), maxWait);
    }

    /** Makes this the current storage. The one that it replaces has not failed, and so is next in line. */
    final void switchTo(Route route) {
        if (!route.isSameStorage(current())) {
            queue.removeIf(route::isSameStorage);
            offered.add(route.address());
            queue.addFirst(current());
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

    @Override
    Next onFailure(IOException failure, Next usual) {
        record(failure);
        if (ErrorStatusException.is(failure, ErrorStatusException.INVALID)
                || ErrorStatusException.is(failure, ErrorStatusException.EXISTS)) {
            throw call.typed(failure, OperationContext.describe(failure));
        }
        return usual;
    }

    /** The exception for a failure of the current storage that no other can make up for. */
    public final FastDfsException giveUp(IOException failure, String remark) {
        record(failure);
        return summary(failure, remark);
    }

    private void record(IOException failure) {
        call.checkInterrupt(failure);
        failures.put(current(), failure);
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

    final void tryCurrentLast() {
        lastResorts.add(current());
    }

    final boolean isOnLastResorts() {
        return onLastResorts;
    }

    final Map<Route, IOException> failures() {
        return failures;
    }

    /** An exception of the type of {@code decisive}, which tells what each storage did. */
    final FastDfsException summary(IOException decisive, String remark) {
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
