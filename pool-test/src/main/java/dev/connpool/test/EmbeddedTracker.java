package dev.connpool.test;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Routes by the real tracker's default policy: in turn, and to the source where that matters. */
final class EmbeddedTracker extends FastDfsNode {
    private static final int SHORTEST_NAME = 22;
    private static final int STORAGE_ID_BYTES = 16;

    private final List<Group> groups;
    private final AtomicInteger groupTurn = new AtomicInteger();

    EmbeddedTracker(int port, List<Group> groups, Duration networkTimeout) {
        super("embedded-tracker", port, networkTimeout);
        this.groups = groups;
    }

    @Override
    boolean isTracker() {
        return true;
    }

    @Override
    void answer(Exchange exchange) throws IOException, Refusal {
        Body body = switch (exchange.command) {
            case QUERY_STORE -> storeOne(anyGroup(exchange));
            case QUERY_STORE_ALL -> storeAll(anyGroup(exchange));
            case QUERY_STORE_IN_GROUP -> storeOne(namedGroup(exchange));
            case QUERY_STORE_ALL_IN_GROUP -> storeAll(namedGroup(exchange));
            case QUERY_FETCH, QUERY_FETCH_ALL, QUERY_UPDATE -> locate(exchange);
            case LIST_GROUP -> StatusRecords.ofGroups(List.of(namedGroup(exchange)));
            case LIST_GROUPS -> {
                Refusal.validate(exchange.remaining() == 0);
                yield StatusRecords.ofGroups(groups);
            }
            case LIST_STORAGES -> listStorages(exchange);
            default -> throw new Refusal(Refusal.INVALID);
        };
        exchange.reply(body);
    }

    private Group anyGroup(Exchange exchange) throws Refusal {
        Refusal.validate(exchange.remaining() == 0);
        List<Group> up = groups.stream()
                .filter(g -> !g.running(EmbeddedStorage::isWritable).isEmpty())
                .toList();
        Refusal.unless(!up.isEmpty(), Refusal.NOT_FOUND);
        List<Group> roomy = up.stream().filter(EmbeddedTracker::hasSpace).toList();
        Refusal.unless(!roomy.isEmpty(), Refusal.NO_SPACE);
        return next(roomy, groupTurn);
    }

    private Group namedGroup(Exchange exchange) throws IOException, Refusal {
        Refusal.validate(exchange.remaining() == Exchange.GROUP_BYTES);
        return readGroup(exchange);
    }

    private Group readGroup(Exchange exchange) throws IOException, Refusal {
        String name = exchange.text(Exchange.GROUP_BYTES);
        return groups.stream()
                .filter(group -> group.name.equals(name))
                .findFirst()
                .orElseThrow(() -> new Refusal(Refusal.NOT_FOUND));
    }

    private static Body storeOne(Group group) throws Refusal {
        return route(group, List.of(next(takingUploads(group), group.uploadTurn)))
                .int8(0);
    }

    private static Body storeAll(Group group) throws Refusal {
        return route(group, takingUploads(group)).int8(0);
    }

    private static List<EmbeddedStorage> takingUploads(Group group) throws Refusal {
        List<EmbeddedStorage> writable = group.running(EmbeddedStorage::isWritable);
        Refusal.unless(!writable.isEmpty(), Refusal.NOT_FOUND);
        Refusal.unless(hasSpace(group), Refusal.NO_SPACE);
        return writable;
    }

    /** Each storage holds every file, so a group has as much space as its fullest. */
    private static boolean hasSpace(Group group) {
        return group.running(EmbeddedStorage::isFull).isEmpty();
    }

    private Body locate(Exchange exchange) throws IOException, Refusal {
        long nameLength = exchange.remaining() - Exchange.GROUP_BYTES;
        Refusal.validate(nameLength >= SHORTEST_NAME && nameLength < StoredName.LIMIT);
        Group group = readGroup(exchange);
        boolean update = exchange.command == FastDfsCommand.QUERY_UPDATE;
        List<EmbeddedStorage> up = group.running(storage -> !update || storage.isWritable());
        Refusal.unless(!up.isEmpty(), Refusal.NOT_FOUND);
        List<EmbeddedStorage> fit = fitFor(exchange.text(nameLength), group, up, update);
        if (fit.isEmpty()) {
            return route(group, List.of(up.get(0)));
        }
        boolean one = exchange.command == FastDfsCommand.QUERY_FETCH;
        return route(group, one ? List.of(next(fit, group.readTurn)) : fit);
    }

    private static List<EmbeddedStorage> fitFor(String text, Group group, List<EmbeddedStorage> up, boolean update) {
        try {
            StoredName name = StoredName.parse(text);
            return update || !name.isOrdinary()
                    ? group.sourceOf(name).filter(up::contains).stream().toList()
                    : up.stream()
                            .filter(storage -> group.hasReached(name, storage))
                            .toList();
        } catch (Refusal leftToTheStorage) {
            return List.of();
        }
    }

    private Body listStorages(Exchange exchange) throws IOException, Refusal {
        long idLength = exchange.remaining() - Exchange.GROUP_BYTES;
        Refusal.validate(idLength >= 0 && idLength < STORAGE_ID_BYTES);
        Group group = readGroup(exchange);
        String id = exchange.text(idLength);
        List<EmbeddedStorage> listed = group.storages.stream()
                .filter(storage -> idLength == 0 || id.equals(Integer.toString(storage.id)))
                .toList();
        Refusal.unless(idLength == 0 || !listed.isEmpty(), Refusal.NOT_FOUND);
        return StatusRecords.ofStorages(group, listed);
    }

    private static Body route(Group group, List<EmbeddedStorage> storages) {
        Body body = new Body().text(group.name, Exchange.GROUP_BYTES);
        for (EmbeddedStorage storage : storages) {
            InetSocketAddress address = storage.advertised();
            body.text(address.getHostString(), storage.addressBytes() - 1).int64(address.getPort());
        }
        return body;
    }

    private static <T> T next(List<T> candidates, AtomicInteger turn) {
        return candidates.get(Math.floorMod(turn.getAndIncrement(), candidates.size()));
    }
}
