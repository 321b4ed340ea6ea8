package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.ServerAddress;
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
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The queries to trackers, each of which fails over within the call. */
public final class Trackers {
    private static final byte[] NO_BODY = {};

    private final List<ServerAddress> addresses;
    private final Connections connections;
    private final AddressMap addressMap;
    private final AtomicInteger turn = new AtomicInteger();

    public Trackers(List<ServerAddress> addresses, Connections connections, AddressMap addressMap) {
        this.addresses = addresses;
        this.connections = connections;
        this.addressMap = addressMap;
    }

    /** The storages of a group, and the tracker that listed them. */
    public record Listing(ServerAddress tracker, String group, List<StorageInfo> storages, long askedAt) {
        /** The storages that belong to the group now, up or down. */
        public List<StorageInfo> members() {
            return storages.stream().filter(storage -> !storage.hasLeft()).toList();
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

    Route forRead(OperationContext call, FileId id) throws ErrorStatusException {
        return locate(call, Commands.QUERY_FETCH_ONE, id);
    }

    /** The file's source, unless that is down or read-only. */
    Route forUpdate(OperationContext call, FileId id) throws ErrorStatusException {
        return locate(call, Commands.QUERY_UPDATE, id);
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

    /** Stands for a group that no tracker knows. */
    Listing emptyListing(String group) {
        return new Listing(addresses.get(0), group, List.of(), System.nanoTime());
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

    private Route locate(OperationContext call, byte command, FileId id) throws ErrorStatusException {
        byte[] body = StorageCommands.groupAndPath(id);
        return ask(
                call, connection -> route(connection.address(), Replies.location(query(connection, command, body)), 0));
    }

    private static Listing list(FastDfsConnection connection, String group) throws IOException {
        long askedAt = System.nanoTime();
        byte[] reply = query(connection, Commands.LIST_STORAGES, StorageCommands.groupField(group));
        return new Listing(connection.address(), group, Replies.storages(reply), askedAt);
    }

    private static byte[] query(FastDfsConnection connection, byte command, byte[] body) throws IOException {
        return connection.request(command, 0, body.length).put(body).reply(Replies.MAX_TRACKER_REPLY);
    }

    /**
     * Asks the trackers in turn. While another is left, one gets only {@code connect-timeout} to answer, and a slow one
     * is asked again last. A refusal stands only if no healthy tracker knows better: one that has just started knows of
     * no storage.
     */
    private <T> T ask(OperationContext call, Connections.Exchange<T> query) throws ErrorStatusException {
        List<ServerAddress> order = order();
        StringJoiner failures = new StringJoiner("; ");
        IOException last = null;
        ErrorStatusException refusal = null;
        for (int i = 0; i < order.size(); i++) {
            ServerAddress tracker = order.get(i);
            if (refusal != null && !connections.isHealthy(tracker)) {
                continue;
            }
            boolean shortTimeout = i < addresses.size() && i < order.size() - 1;
            call.goesTo(tracker);
            try {
                return connections.repeating(
                        tracker, connection -> query.run(shortTimeout ? connection.useShortTimeout() : connection));
            } catch (ErrorStatusException e) {
                refusal = e;
            } catch (IOException e) {
                call.checkInterrupt(e);
                last = e;
                failures.add(tracker + ": " + OperationContext.describe(e));
                if (shortTimeout && e instanceof SocketTimeoutException) {
                    order.add(tracker);
                }
            }
        }
        if (refusal != null) {
            throw refusal;
        }
        throw call.typed(
                Objects.requireNonNull(last),
                "no tracker of client '" + connections.pools.name() + "' answered (setting: trackers; " + failures
                        + ")");
    }

    /** Round robin, with the healthy ones first. */
    private List<ServerAddress> order() {
        List<ServerAddress> order = new ArrayList<>(addresses.size());
        int first = Math.floorMod(turn.getAndIncrement(), addresses.size());
        int healthy = 0;
        for (int i = 0; i < addresses.size(); i++) {
            ServerAddress tracker = addresses.get((first + i) % addresses.size());
            order.add(connections.isHealthy(tracker) ? healthy++ : order.size(), tracker);
        }
        return order;
    }
}
