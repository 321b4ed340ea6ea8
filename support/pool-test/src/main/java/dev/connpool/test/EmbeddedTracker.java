package dev.connpool.test;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A tracker of an {@link EmbeddedFastDfs}. It routes by the real tracker's default policy: in turn, and to the source
 * where that matters. When the source cannot take an update, updates too go to the other storages in turn.
 */
public final class EmbeddedTracker extends FastDfsNode {
    private static final int SHORTEST_NAME = 22;
    private static final int STORAGE_ID_BYTES = 16;

    /** The default {@code storage_sync_file_max_delay}: any storage is assumed to have a file of this age. */
    private static final long SYNC_MAX_DELAY = Duration.ofDays(1).toSeconds();

    /** A tracker tells its running time in whole steps of this many seconds. */
    private static final long RUNNING_TIME_STEP = 300;

    private final Clock clock;
    private final List<Group> groups;
    private final AtomicInteger groupTurn = new AtomicInteger();
    private final Set<EmbeddedStorage> forgotten = ConcurrentHashMap.newKeySet();
    private final Set<EmbeddedStorage> unreported = ConcurrentHashMap.newKeySet();
    private final Set<EmbeddedStorage.Listing> dropped = ConcurrentHashMap.newKeySet();

    /** Only a restart or a wipe counts as a start. Otherwise it is a tracker that has long been running, as in production. */
    private volatile Instant started;

    private volatile boolean sourceFirst;
    private volatile boolean onePortInLists;

    EmbeddedTracker(int port, List<Group> groups, NodeSettings settings, Clock clock) {
        super("embedded-tracker", port, settings);
        this.groups = groups;
        this.clock = clock;
        this.started = clock.instant().minus(Duration.ofDays(1));
    }

    /** Sends each download to the file's source while that is up, as {@code download_server = 1} does. */
    public void setSourceFirst(boolean sourceFirst) {
        this.sourceFirst = sourceFirst;
    }

    /** Gives a port only for the first of a file's replicas, as FastDFS before 6.16 does. */
    public void setOnePortInReplicaLists(boolean onePort) {
        this.onePortInLists = onePort;
    }

    /** Restarts with its data folder: it lists each storage as offline, and names none, until they {@link #rejoin()}. */
    public void restart() {
        stop();
        for (Group group : groups) {
            for (EmbeddedStorage storage : group.storages) {
                (storage.status() == StorageStatus.DELETED ? forgotten : unreported).add(storage);
                dropped.addAll(storage.formerListings());
            }
        }
        started = clock.instant();
        start();
    }

    /** Restarts with an empty data folder: it knows no group and no storage until they {@link #rejoin()}. */
    public void wipe() {
        stop();
        groups.forEach(group -> forgotten.addAll(group.storages));
        restart();
    }

    /** Lets every storage register again after a restart or a wipe. One that was removed stays unknown. */
    public void rejoin() {
        unreported.clear();
        forgotten.removeIf(storage -> storage.status() != StorageStatus.DELETED);
    }

    /** Lets one storage register again after a restart or a wipe. */
    public void rejoin(EmbeddedStorage storage) {
        unreported.remove(storage);
        forgotten.remove(storage);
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
                yield StatusRecords.ofGroups(knownGroups());
            }
            case LIST_STORAGES -> listStorages(exchange);
            case TRACKER_STATUS -> status(exchange);
            case TRACKER_SETTINGS -> new Body().text("use_storage_id=1\nuse_trunk_file=0\n");
            default -> throw new Refusal(Refusal.INVALID);
        };
        exchange.reply(body);
    }

    private Body status(Exchange exchange) throws Refusal {
        Refusal.validate(exchange.remaining() == 0);
        Refusal.unless(!knownGroups().isEmpty(), Refusal.NOT_FOUND);
        long running = Duration.between(started, clock.instant()).toSeconds();
        return new Body()
                .int8(1) // the leader
                .int64(running - running % RUNNING_TIME_STEP)
                .int64(0); // how long it was down
    }

    private List<KnownGroup> knownGroups() {
        return groups.stream()
                .filter(group -> group.storages.isEmpty() || !forgotten.containsAll(group.storages))
                .map(group -> new KnownGroup(
                        group,
                        group.storages.stream()
                                .filter(storage -> !forgotten.contains(storage))
                                .toList(),
                        unreported,
                        dropped))
                .toList();
    }

    private KnownGroup anyGroup(Exchange exchange) throws Refusal {
        Refusal.validate(exchange.remaining() == 0);
        List<KnownGroup> up =
                knownGroups().stream().filter(g -> !g.writable().isEmpty()).toList();
        Refusal.unless(!up.isEmpty(), Refusal.NOT_FOUND);
        List<KnownGroup> roomy = up.stream().filter(KnownGroup::hasSpace).toList();
        Refusal.unless(!roomy.isEmpty(), Refusal.NO_SPACE);
        return next(roomy, groupTurn);
    }

    private KnownGroup namedGroup(Exchange exchange) throws IOException, Refusal {
        Refusal.validate(exchange.remaining() == Exchange.GROUP_BYTES);
        return readGroup(exchange);
    }

    private KnownGroup readGroup(Exchange exchange) throws IOException, Refusal {
        String name = exchange.text(Exchange.GROUP_BYTES);
        return knownGroups().stream()
                .filter(known -> known.group().name.equals(name))
                .findFirst()
                .orElseThrow(() -> new Refusal(Refusal.NOT_FOUND));
    }

    private Body storeOne(KnownGroup known) throws Refusal {
        return route(known, List.of(next(takingUploads(known), known.group().writeTurn)))
                .int8(0);
    }

    private Body storeAll(KnownGroup known) throws Refusal {
        return route(known, takingUploads(known)).int8(0);
    }

    private static List<EmbeddedStorage> takingUploads(KnownGroup known) throws Refusal {
        List<EmbeddedStorage> writable = known.writable();
        Refusal.unless(!writable.isEmpty(), Refusal.NOT_FOUND);
        Refusal.unless(known.hasSpace(), Refusal.NO_SPACE);
        return writable;
    }

    private Body locate(Exchange exchange) throws IOException, Refusal {
        long nameLength = exchange.remaining() - Exchange.GROUP_BYTES;
        Refusal.validate(nameLength >= SHORTEST_NAME && nameLength < StoredName.LIMIT);
        KnownGroup known = readGroup(exchange);
        Group group = known.group();
        boolean update = exchange.command == FastDfsCommand.QUERY_UPDATE;
        List<EmbeddedStorage> up = update ? known.writable() : known.active();
        Refusal.unless(!up.isEmpty(), Refusal.NOT_FOUND);
        String name = exchange.text(nameLength);
        boolean one = exchange.command == FastDfsCommand.QUERY_FETCH;
        List<EmbeddedStorage> fit = fitFor(name, group, up, update || (one && sourceFirst));
        if (fit.isEmpty() && !update) {
            fit = fitFor(name, group, up, false);
        }
        if (fit.isEmpty()) {
            return route(known, List.of(update ? next(up, group.writeTurn) : up.get(0)));
        }
        if (one || !onePortInLists) {
            return route(known, one ? List.of(next(fit, group.readTurn)) : fit);
        }
        Body body = route(known, fit.subList(0, 1));
        fit.stream().skip(1).forEach(it -> body.text(it.advertised().getHostString(), settings.addressBytes() - 1));
        return body;
    }

    private static List<EmbeddedStorage> fitFor(
            String text, Group group, List<EmbeddedStorage> up, boolean onlySource) {
        try {
            StoredName name = StoredName.parse(text);
            if (onlySource || !name.isOrdinary()) {
                return group.sourceOf(name).filter(up::contains).stream().toList();
            }
            boolean old = name.created() < group.now() - SYNC_MAX_DELAY;
            return up.stream()
                    .filter(storage -> old || group.hasReached(name, storage))
                    .toList();
        } catch (Refusal leftToTheStorage) {
            return List.of();
        }
    }

    private Body listStorages(Exchange exchange) throws IOException, Refusal {
        long idLength = exchange.remaining() - Exchange.GROUP_BYTES;
        Refusal.validate(idLength >= 0 && idLength < STORAGE_ID_BYTES);
        KnownGroup known = readGroup(exchange);
        String id = exchange.text(idLength);
        List<EmbeddedStorage.Listing> listed = known.listings().stream()
                .filter(listing -> idLength == 0 || id.equals(Integer.toString(listing.id())))
                .toList();
        Refusal.unless(idLength == 0 || !listed.isEmpty(), Refusal.NOT_FOUND);
        return StatusRecords.ofStorages(known.group(), listed);
    }

    private Body route(KnownGroup known, List<EmbeddedStorage> storages) {
        Body body = new Body().text(known.group().name, Exchange.GROUP_BYTES);
        for (EmbeddedStorage storage : storages) {
            InetSocketAddress address = storage.advertised();
            body.text(address.getHostString(), settings.addressBytes() - 1).int64(address.getPort());
        }
        return body;
    }

    private static <T> T next(List<T> candidates, AtomicInteger turn) {
        return candidates.get(Math.floorMod(turn.getAndIncrement(), candidates.size()));
    }
}
