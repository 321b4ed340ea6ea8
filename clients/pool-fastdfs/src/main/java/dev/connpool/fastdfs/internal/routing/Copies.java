package dev.connpool.fastdfs.internal.routing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.connpool.client.Exchange;
import dev.connpool.core.PoolException;
import dev.connpool.core.Scheduler;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.FileInfo;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.zip.CRC32;

/** Compares the copies of one file, for the changes that are safe only while no replica is behind. */
public final class Copies {
    private static final long LONGEST_PAUSE_MILLIS = 200;

    private final Cluster cluster;
    private final OperationContext call;
    private final Ownership ownership;
    private final FileId id;
    private Duration longestWait = Duration.ofSeconds(5);

    public Copies(Cluster cluster, OperationContext call, Ownership ownership, FileId id) {
        this.cluster = cluster;
        this.call = call;
        this.ownership = ownership;
        this.id = id;
    }

    /** Waits for all of {@code network-timeout}, for a file that has just been stored and may be large. */
    public Copies patiently() {
        longestWait = cluster.connections.networkTimeout();
        return this;
    }

    /** One copy's content. The storage computes the CRC, from FastDFS 5.12 on. */
    public record Fingerprint(long size, int crc, Instant modified) {
        boolean hasSameBytes(Fingerprint other) {
            return size == other.size && crc == other.crc;
        }
    }

    /** Independent of the order of the entries, which a storage does not keep. */
    public static int digest(byte[] metadata) {
        CRC32 crc = new CRC32();
        new TreeMap<>(Metadata.decode(metadata, ISO_8859_1))
                .forEach((name, value) -> crc.update((name + '\2' + value + '\1').getBytes(ISO_8859_1)));
        return (int) crc.getValue();
    }

    /** Downloads a range into a checksum, and returns how many bytes it had. */
    public static long read(FastDfsConnection connection, FileId id, long offset, long length, Checksum checksum)
            throws IOException {
        long received = length == 0 ? 0 : connection.storage().download(id, offset, length);
        while (connection.hasBody()) {
            checksum.update(connection.chunk());
        }
        return received;
    }

    public Fingerprint fingerprint(FastDfsConnection connection) throws IOException {
        FileInfo info = connection.storage().infoWithCrc(id);
        return new Fingerprint(info.size(), info.crc32().orElseThrow(), info.modified());
    }

    /** One storage's answer, or empty if it lacks the file. A storage that fails makes the call {@code Unavailable}. */
    public <T> Optional<T> ask(StorageInfo storage, Exchange<FastDfsConnection, T> question) {
        try {
            return tryAsk(storage, question);
        } catch (IOException e) {
            throw call.unavailable(
                    "this needs the copy on " + storage.address() + ", which failed: " + OperationContext.describe(e)
                            + ". " + ownership.removalAdvice(storage),
                    e);
        }
    }

    /** One storage's answer, or empty if it lacks the file. */
    public <T> Optional<T> tryAsk(StorageInfo storage, Exchange<FastDfsConnection, T> question) throws IOException {
        Route route = cluster.route(ownership, storage);
        call.goesTo(route.address());
        try {
            return Optional.of(cluster.connections.runIdempotent(route.address(), question));
        } catch (IOException e) {
            call.checkInterrupt(e);
            if (ErrorStatusException.is(e, ErrorStatusException.NOT_FOUND)) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Waits until every member has the same bytes, or none has the file. */
    public void awaitSameContent(String why) {
        ownership.requireComplete(call);
        require(why, () -> haveSameContent(ownership.members()));
    }

    boolean haveSameContent(List<StorageInfo> storages) {
        List<Optional<Fingerprint>> all = storages.stream()
                .map(storage -> ask(storage, this::fingerprint))
                .toList();
        return all.stream().allMatch(copy -> isSame(copy, all.get(0)));
    }

    /** Waits until no member has a change to the content that the owner lacks. */
    public void awaitOwnerIsNewest(String why) {
        require(why, () -> {
            Map<StorageInfo, Optional<Fingerprint>> all = askAll(this::fingerprint);
            Optional<Fingerprint> owners = Objects.requireNonNull(all.get(ownership.owner()));
            return all.values().stream().allMatch(copy -> isSame(copy, owners) || isOlder(copy, owners));
        });
    }

    void awaitSameMetadata(String why) {
        require(why, () -> agree(connection -> digest(connection.storage().metadata(id))));
    }

    /**
     * Waits until every member has the file or none has, and tells whether that came about. It waits for the metadata too,
     * which would be left behind if it arrived after a delete.
     */
    boolean awaitSamePresence() {
        return await(() -> agree(connection -> connection.storage().info(id) != null)
                && agree(connection -> digest(connection.storage().metadata(id))));
    }

    /**
     * Waits until a change that was applied shows on every member, and tells whether it does. It never throws, since the
     * change stands either way.
     */
    public boolean awaitSpread(Evidence evidence) {
        return awaitQuietly(() -> askAll(connection -> evidence.isOn(connection, id)).values().stream()
                .allMatch(shows -> shows.orElse(false)));
    }

    /** Waits until every member has the same bytes after a change of size, and tells whether they do. It never throws. */
    public boolean awaitResize() {
        return awaitQuietly(() ->
                agree(connection -> connection.storage().info(id).size()) && haveSameContent(ownership.members()));
    }

    private boolean awaitQuietly(BooleanSupplier state) {
        try {
            return await(state);
        } catch (FastDfsException | PoolException e) {
            return false;
        }
    }

    public boolean isOn(StorageInfo storage) {
        return ask(storage, connection -> connection.storage().info(id)).isPresent();
    }

    /** False also for a storage that is down or slow. */
    public boolean isSeenOn(StorageInfo storage) {
        boolean isUp = storage.status() == StorageInfo.Status.ACTIVE
                && cluster.connections.isHealthy(
                        cluster.route(ownership, storage).address());
        try {
            return isUp
                    && tryAsk(
                                    storage,
                                    connection -> connection
                                            .useShortTimeout()
                                            .storage()
                                            .info(id))
                            .isPresent();
        } catch (IOException unknown) {
            return false;
        }
    }

    /** Waits for replication to bring a state about, or makes the call {@code Unavailable}. */
    public void require(String why, BooleanSupplier state) {
        if (!await(state)) {
            throw call.unavailable(
                    why + ", and the copies of " + id + " differ. Try again once the replicas have caught up. If "
                            + "checkReplicas keeps showing a difference, store the content as a new file and delete "
                            + "this one",
                    null);
        }
    }

    private boolean await(BooleanSupplier state) {
        long patience = Math.min(
                longestWait.toNanos(), cluster.connections.networkTimeout().toNanos());
        Scheduler clock = cluster.connections.scheduler;
        long start = clock.nanoTime();
        for (long pause = 2; !state.getAsBoolean(); pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            if (clock.nanoTime() - start > patience) {
                return false;
            }
            clock.parkUntil(clock.nanoTime() + TimeUnit.MILLISECONDS.toNanos(pause));
            call.checkInterrupt(null);
        }
        return true;
    }

    private <T> boolean agree(Exchange<FastDfsConnection, T> question) {
        return askAll(question).values().stream().distinct().count() == 1;
    }

    private <T> Map<StorageInfo, Optional<T>> askAll(Exchange<FastDfsConnection, T> question) {
        ownership.requireComplete(call);
        Map<StorageInfo, Optional<T>> answers = new LinkedHashMap<>();
        ownership.members().forEach(storage -> answers.put(storage, ask(storage, question)));
        return answers;
    }

    private static boolean isSame(Optional<Fingerprint> one, Optional<Fingerprint> other) {
        return (one.isPresent() && other.isPresent()) ? one.get().hasSameBytes(other.get()) : one.equals(other);
    }

    /** A replica dates its copy by the last change that it received. */
    private static boolean isOlder(Optional<Fingerprint> one, Optional<Fingerprint> other) {
        return one.isPresent()
                && other.isPresent()
                && one.get().modified().isBefore(other.get().modified());
    }
}
