package dev.connpool.fastdfs;

import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import org.csource.fastdfs.ProtoCommon;
import org.jspecify.annotations.Nullable;

/** The queries to trackers, each of which fails over within the call. */
final class Trackers {
    private static final byte[] NO_BODY = {};
    private static final byte GET_STATUS = 64;

    private final List<ServerAddress> addresses;
    private final Connections connections;
    private final AddressMap addressMap;
    private final AtomicInteger turn = new AtomicInteger();

    Trackers(List<ServerAddress> addresses, Connections connections, AddressMap addressMap) {
        this.addresses = addresses;
        this.connections = connections;
        this.addressMap = addressMap;
    }

    /** The storages of a group, and the tracker that listed them. */
    record Listing(ServerAddress tracker, String group, List<StorageInfo> storages, long askedAt) {
        /** The storages that belong to the group now, up or down. */
        List<StorageInfo> members() {
            return storages.stream().filter(storage -> !storage.hasLeft()).toList();
        }
    }

    /** Where a tracker would store a new file. */
    record Placement(String group, Route route) {}

    /** The tracker's next {@code count} decisions on where to store a file, in one round trip. */
    List<Placement> placements(Call call, @Nullable String group, int count) throws Refusal {
        byte command = group == null
                ? ProtoCommon.TRACKER_PROTO_CMD_SERVICE_QUERY_STORE_WITHOUT_GROUP_ONE
                : ProtoCommon.TRACKER_PROTO_CMD_SERVICE_QUERY_STORE_WITH_GROUP_ONE;
        return placements(call, command, group, count);
    }

    /** Every storage that may take a file, in the group that the tracker chooses. */
    List<Placement> allPlacements(Call call, @Nullable String group) throws Refusal {
        byte command = group == null
                ? ProtoCommon.TRACKER_PROTO_CMD_SERVICE_QUERY_STORE_WITHOUT_GROUP_ALL
                : ProtoCommon.TRACKER_PROTO_CMD_SERVICE_QUERY_STORE_WITH_GROUP_ALL;
        return placements(call, command, group, 1);
    }

    Route forRead(Call call, FileId id) throws Refusal {
        return locate(call, ProtoCommon.TRACKER_PROTO_CMD_SERVICE_QUERY_FETCH_ONE, id);
    }

    /** The file's source, unless that is down or read-only. */
    Route forUpdate(Call call, FileId id) throws Refusal {
        return locate(call, ProtoCommon.TRACKER_PROTO_CMD_SERVICE_QUERY_UPDATE, id);
    }

    List<GroupInfo> groups(Call call) throws Refusal {
        return ask(call, wire -> Replies.groups(query(wire, ProtoCommon.TRACKER_PROTO_CMD_SERVER_LIST_GROUP, NO_BODY)));
    }

    Listing storages(Call call, String group) throws Refusal {
        return ask(call, wire -> list(wire, group));
    }

    /** The listing of a tracker that has run for five minutes, in which every live storage has registered with it. */
    Listing storagesOnceSettled(Call call, String group) throws Refusal {
        return ask(call, wire -> {
            if (!Replies.isSettled(query(wire, GET_STATUS, NO_BODY))) {
                throw new Refusal(Refusal.TRY_AGAIN);
            }
            return list(wire, group);
        });
    }

    /** Stands for a group that no tracker knows. */
    Listing emptyListing(String group) {
        return new Listing(addresses.get(0), group, List.of(), System.nanoTime());
    }

    Route route(ServerAddress tracker, ServerAddress advertised, int storePath) {
        return new Route(addressMap.translate(advertised), advertised, tracker, storePath);
    }

    private List<Placement> placements(Call call, byte command, @Nullable String group, int count) throws Refusal {
        byte[] body = group == null ? NO_BODY : StorageCommands.groupField(group);
        return ask(call, wire -> {
            for (int i = 0; i < count; i++) {
                wire.request(command, 0, body.length).put(body);
            }
            List<Placement> placements = new ArrayList<>(count);
            for (int i = 0; i < count; i++) {
                for (Replies.Named named : Replies.placements(wire.reply(Replies.MAX_TRACKER_REPLY))) {
                    Route route = route(wire.address(), named.address(), named.storePath());
                    placements.add(new Placement(named.group(), route));
                }
            }
            return placements;
        });
    }

    private Route locate(Call call, byte command, FileId id) throws Refusal {
        byte[] body = StorageCommands.groupAndPath(id);
        return ask(call, wire -> route(wire.address(), Replies.location(query(wire, command, body)), 0));
    }

    private static Listing list(Wire wire, String group) throws IOException {
        long askedAt = System.nanoTime();
        byte[] reply =
                query(wire, ProtoCommon.TRACKER_PROTO_CMD_SERVER_LIST_STORAGE, StorageCommands.groupField(group));
        return new Listing(wire.address(), group, Replies.storages(reply), askedAt);
    }

    private static byte[] query(Wire wire, byte command, byte[] body) throws IOException {
        return wire.request(command, 0, body.length).put(body).reply(Replies.MAX_TRACKER_REPLY);
    }

    /**
     * Asks the trackers in turn. While another is left, one gets only {@code connect-timeout} to answer, and a slow one
     * is asked again last. A refusal stands only if no healthy tracker knows better: one that has just started knows of
     * no storage.
     */
    private <T> T ask(Call call, Connections.Exchange<T> query) throws Refusal {
        List<ServerAddress> order = order();
        StringJoiner failures = new StringJoiner("; ");
        IOException last = null;
        Refusal refusal = null;
        for (int i = 0; i < order.size(); i++) {
            ServerAddress tracker = order.get(i);
            if (refusal != null && !connections.isHealthy(tracker)) {
                continue;
            }
            boolean hurried = i < addresses.size() && i < order.size() - 1;
            call.goesTo(tracker);
            try {
                return connections.repeating(tracker, wire -> query.run(hurried ? wire.hurry() : wire));
            } catch (Refusal e) {
                refusal = e;
            } catch (IOException e) {
                call.checkInterrupt(e);
                last = e;
                failures.add(tracker + ": " + Call.describe(e));
                if (hurried && e instanceof SocketTimeoutException) {
                    order.add(tracker);
                }
            }
        }
        if (refusal != null) {
            throw refusal;
        }
        throw call.typed(
                Objects.requireNonNull(last), "no tracker of pool.fastdfs.trackers answered (" + failures + ")");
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
