package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.Exchange;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.core.internal.balance.Balancer;
import dev.connpool.core.internal.balance.Endpoint;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.GroupInfo;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.internal.library.StorageCommands;
import dev.connpool.fastdfs.internal.protocol.Commands;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Replies;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The queries to trackers, each of which fails over within the call. */
public final class Trackers {
    private static final byte[] NO_BODY = {};

    private final List<Endpoint<ServerAddress>> endpoints;
    private final Connections connections;
    private final AddressMap addressMap;
    private final Scheduler clock;

    public Trackers(List<ServerAddress> addresses, Connections connections, AddressMap addressMap) {
        this.endpoints = addresses.stream().map(Endpoint::new).toList();
        this.clock = connections.scheduler;
        this.connections = connections;
        this.addressMap = addressMap;
    }

    /**
     * The storages of a group, and the tracker that listed them.
     *
     * @param members those of the storages that belong to the group now, up or down
     */
    public record Listing(
            ServerAddress tracker, String group, List<StorageInfo> storages, List<StorageInfo> members, long askedAt) {
        Listing(ServerAddress tracker, String group, List<StorageInfo> storages, long askedAt) {
            this(
                    tracker,
                    group,
                    storages,
                    storages.stream().filter(it -> !it.hasLeft()).toList(),
                    askedAt);
        }
    }

    /** Where a tracker would store a new file. */
    public record Placement(String group, Route route) {}

    /** The tracker's next {@code count} decisions on where to store a file, in one round trip. */
    List<Placement> placements(OperationContext call, @Nullable String group, int count) throws ErrorStatusException {
        byte command = group == null ? Commands.QUERY_STORE_WITHOUT_GROUP_ONE : Commands.QUERY_STORE_WITH_GROUP_ONE;
        return placements(call, command, group, count);
    }

    /** Every storage that may take a file, in the group that the tracker chooses. */
    List<Placement> allPlacements(OperationContext call, @Nullable String group) throws ErrorStatusException {
        byte command = group == null ? Commands.QUERY_STORE_WITHOUT_GROUP_ALL : Commands.QUERY_STORE_WITH_GROUP_ALL;
        return placements(call, command, group, 1);
    }

    /**
     * The storages to read an ordinary file from. A tracker's list of all that have the file ignores its {@code
     * download_server} policy, and no query tells that policy. So it is also asked twice for its own choice, in the same
     * round trip: one that rotates names two storages, and one that prefers the source names that both times.
     */
    ReadRoutes.Answer forRead(OperationContext call, FileId id, boolean hasReplicas) throws ErrorStatusException {
        byte[] body = StorageCommands.groupAndPath(id);
        long askedAt = clock.nanoTime();
        return ask(call, connection -> {
            if (!hasReplicas) {
                return new ReadRoutes.Answer(
                        routes(connection, query(connection, Commands.QUERY_FETCH_ONE, body)), true, askedAt);
            }
            connection.request(Commands.QUERY_FETCH_ONE, 0, body.length).put(body);
            connection.request(Commands.QUERY_FETCH_ONE, 0, body.length).put(body);
            connection.request(Commands.QUERY_FETCH_ALL, 0, body.length).put(body);
            byte[] first = connection.reply(Replies.MAX_TRACKER_REPLY);
            List<Route> choice = routes(connection, first);
            boolean rotates = !choice.equals(routes(connection, connection.reply(Replies.MAX_TRACKER_REPLY)));
            List<Route> all =
                    routes(connection, Replies.allLocations(connection.reply(Replies.MAX_TRACKER_REPLY), first.length));
            return new ReadRoutes.Answer(rotates ? all : choice, !rotates && all.size() > 1, askedAt);
        });
    }

    /** The file's source, unless that is down or read-only. */
    Route forUpdate(OperationContext call, FileId id) throws ErrorStatusException {
        byte[] body = StorageCommands.groupAndPath(id);
        return ask(
                call,
                connection -> routes(connection, query(connection, Commands.QUERY_UPDATE, body))
                        .get(0));
    }

    public List<GroupInfo> groups(OperationContext call) throws ErrorStatusException {
        return ask(call, connection -> Replies.groups(query(connection, Commands.LIST_GROUPS, NO_BODY)));
    }

    public Listing storages(OperationContext call, String group) throws ErrorStatusException {
        return ask(call, connection -> list(connection, group));
    }

    /** The listing of a tracker that has run for five minutes, in which every live storage has registered with it. */
    Listing storagesOnceSettled(OperationContext call, String group) throws ErrorStatusException {
        return ask(call, connection -> {
            if (!Replies.isSettled(query(connection, Commands.GET_STATUS, NO_BODY))) {
                throw new ErrorStatusException(ErrorStatusException.TRY_AGAIN);
            }
            return list(connection, group);
        });
    }

    /** True also if the tracker does not tell. */
    boolean usesTrunkFiles(OperationContext call) {
        try {
            return ask(call, connection -> Replies.usesTrunkFiles(query(connection, Commands.GET_SETTINGS, NO_BODY)));
        } catch (ErrorStatusException refusal) {
            return true;
        }
    }

    /** Stands for a group that no tracker knows. */
    Listing emptyListing(String group) {
        return new Listing(endpoints.get(0).server(), group, List.of(), clock.nanoTime());
    }

    Route route(ServerAddress tracker, ServerAddress advertised, int storePath) {
        return new Route(addressMap.translate(advertised), advertised, tracker, storePath);
    }

    private List<Placement> placements(OperationContext call, byte command, @Nullable String group, int count)
            throws ErrorStatusException {
        byte[] body = group == null ? NO_BODY : StorageCommands.groupField(group);
        return ask(call, connection -> {
            for (int i = 0; i < count; i++) {
                connection.request(command, 0, body.length).put(body);
            }
            List<Placement> placements = new ArrayList<>(count);
            for (int i = 0; i < count; i++) {
                for (Replies.Named named : Replies.placements(connection.reply(Replies.MAX_TRACKER_REPLY))) {
                    Route route = route(connection.address(), named.address(), named.storePath());
                    placements.add(new Placement(named.group(), route));
                }
            }
            return placements;
        });
    }

    private List<Route> routes(FastDfsConnection tracker, byte[] reply) throws IOException {
        return routes(tracker, Replies.locations(reply));
    }

    private List<Route> routes(FastDfsConnection tracker, List<ServerAddress> storages) {
        return storages.stream()
                .map(storage -> route(tracker.address(), storage, 0))
                .toList();
    }

    private Listing list(FastDfsConnection connection, String group) throws IOException {
        long askedAt = clock.nanoTime();
        byte[] reply = query(connection, Commands.LIST_STORAGES, StorageCommands.groupField(group));
        return new Listing(connection.address(), group, Replies.storages(reply), askedAt);
    }

    private static byte[] query(FastDfsConnection connection, byte command, byte[] body) throws IOException {
        return connection.request(command, 0, body.length).put(body).reply(Replies.MAX_TRACKER_REPLY);
    }

    private <T> T ask(OperationContext call, Exchange<FastDfsConnection, T> question) throws ErrorStatusException {
        try (TrackerQuery query = new TrackerQuery(connections, call, order())) {
            return query.ask(question);
        }
    }

    /** The least loaded of the healthy trackers, then the other healthy ones, then the rest. */
    private List<Endpoint<ServerAddress>> order() {
        List<Endpoint<ServerAddress>> order = new ArrayList<>(endpoints.size());
        int healthy = 0;
        for (Endpoint<ServerAddress> tracker : endpoints) {
            order.add(connections.isHealthy(tracker.server()) ? healthy++ : order.size(), tracker);
        }
        if (healthy > 1) {
            Endpoint<ServerAddress> best = Balancer.LEAST_LOADED.choose(order.subList(0, healthy), clock::nanoTime);
            order.remove(best);
            order.add(0, best);
        }
        return order;
    }
}
