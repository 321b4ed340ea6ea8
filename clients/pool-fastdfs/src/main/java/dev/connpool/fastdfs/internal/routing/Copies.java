package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.PoolException;
import dev.connpool.core.Scheduler;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.FileInfo;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.Exchange;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Compares the copies of one file, for the calls that are safe only while no replica is behind. */
public final class Copies {
    private static final String SOURCE_IS_GONE = "its source was removed, rebuilt or moved to another address";
    private static final long LONGEST_PAUSE_MILLIS = 200;

    /** A storage writes its log once a second, and then passes it on. */
    private static final Duration USUAL_LAG = Duration.ofSeconds(2);

    private final Router router;
    private final Connections connections;
    private final OperationContext call;
    private final Ownership ownership;
    private final FileId id;
    private Duration longestWait = Duration.ofSeconds(5);

    Copies(Router router, Connections connections, OperationContext call, Ownership ownership, FileId id) {
        this.router = router;
        this.connections = connections;
        this.call = call;
        this.ownership = ownership;
        this.id = id;
    }

    /** Waits for all of {@code network-timeout}, for a file that has just been stored and may be large. */
    public Copies patiently() {
        longestWait = connections.networkTimeout();
        return this;
    }

    /** One storage's answer, or empty if it lacks the file. A storage that fails makes the call {@code Unavailable}. */
    public <T> Optional<T> ask(Member member, Exchange<FastDfsConnection, T> question) {
        try {
            return tryAsk(member, question);
        } catch (IOException e) {
            throw failureOf(member, e);
        }
    }

    /** One storage's answer, or empty if it lacks the file. */
    public <T> Optional<T> tryAsk(Member member, Exchange<FastDfsConnection, T> question) throws IOException {
        try {
            return Optional.of(router.only(call, member.route(), true).ask(question));
        } catch (ErrorStatusException refusal) {
            if (refusal.status != ErrorStatusException.NOT_FOUND) {
                throw refusal;
            }
            return Optional.empty();
        }
    }

    /** Those of the storages that have the file. With {@code needsAll} none may be down. */
    public List<Member> holders(List<Member> members, boolean needsAll) {
        Map<Member, Optional<FileInfo>> answers =
                askEach(members, needsAll, connection -> connection.storage().info(id));
        answers.values().removeIf(Optional::isEmpty);
        return List.copyOf(answers.keySet());
    }

    /** Waits until every member has the same bytes, or none has the file. */
    public void awaitSameContent(String why) {
        require(why, this::haveSameContent);
    }

    /** Waits until no member has a change to the content that the owner lacks. */
    public void awaitOwnerIsNewest() {
        require(SOURCE_IS_GONE, () -> {
            Map<Member, Optional<FileInfo>> all =
                    askAll(true, connection -> connection.storage().infoWithCrc(id));
            Optional<FileInfo> owners = Objects.requireNonNull(all.get(ownership.owner()));
            return all.values().stream().allMatch(copy -> isSame(copy, owners) || isOlder(copy, owners));
        });
    }

    /** Waits until the owner and every other storage that is up have a new file with this metadata, and tells whether they do. */
    public boolean awaitSpread(byte[] metadata) {
        Optional<Integer> wanted = Optional.of(Metadata.digest(metadata));
        return await(longestWait, () -> {
            Map<Member, Optional<Integer>> live = askEach(ownership.members(), false, this::metadataDigest);
            return wanted.equals(live.get(ownership.owner())) && agree(live);
        });
    }

    /** Waits until every member has the same bytes after a change of size, and tells whether they do. It never throws. */
    public boolean awaitResize() {
        try {
            return await(
                    longestWait,
                    () -> agree(askAll(true, it -> it.storage().info(id).size())) && haveSameContent());
        } catch (FastDfsException | PoolException e) {
            return false;
        }
    }

    /** Metadata is passed on whole, so a member that is down cannot split it, unless it is the source at a new address. */
    void awaitSameMetadata() {
        require(SOURCE_IS_GONE, this::haveSameMetadata);
    }

    /**
     * Gives a source that has moved time to pass on the file and its metadata, which would be left behind if they arrived
     * after a delete. One that is gone may have reached only some replicas, and such a file can be deleted too.
     */
    void awaitSamePresence() {
        boolean unused = await(longestWait, this::haveSameMetadata);
    }

    /** Gives a delete the usual time to reach those of the storages that are up, and tells whether none has the file. */
    boolean awaitGoneFrom(List<Member> members) {
        return await(USUAL_LAG, () -> holders(members, false).isEmpty());
    }

    /**
     * The replicas that are up, if each has the file with the same metadata, which includes this client's own change, and
     * each that is down has had time to get it. Otherwise none.
     */
    List<Member> replicasIfSettled(RecentChanges.@Nullable Change ownMetadata) {
        List<Member> replicas = new ArrayList<>(ownership.members());
        replicas.remove(ownership.owner());
        Map<Member, Optional<Integer>> live = askEach(replicas, false, this::metadataDigest);
        boolean isSettled = agree(live)
                && replicas.stream().allMatch(replica -> {
                    Optional<Integer> digest = live.get(replica);
                    if (digest == null) {
                        return !replica.isFilling()
                                && Listing.isLongBefore(
                                        id.created(), replica.info().lastHeartbeat());
                    }
                    return digest.isPresent()
                            && (ownMetadata == null
                                    || ownMetadata.value() == digest.get()
                                    || ownMetadata.hasReached(replica, ownership));
                });
        return isSettled ? List.copyOf(live.keySet()) : List.of();
    }

    /** Waits for replication to bring a state about, or makes the call {@code Unavailable}. */
    public void require(String why, BooleanSupplier state) {
        if (!await(longestWait, state)) {
            throw call.unavailable(
                    why + ", and the copies of " + id + " differ. Try again once the replicas have caught up. If "
                            + "checkReplicas keeps showing a difference, store the content as a new file and delete "
                            + "this one",
                    null);
        }
    }

    private boolean await(Duration longest, BooleanSupplier state) {
        long patience = Math.min(longest.toNanos(), connections.networkTimeout().toNanos());
        Scheduler clock = connections.scheduler;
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

    private boolean haveSameContent() {
        Collection<Optional<FileInfo>> all =
                askAll(true, connection -> connection.storage().infoWithCrc(id)).values();
        return all.stream().allMatch(copy -> isSame(copy, all.iterator().next()));
    }

    private boolean haveSameMetadata() {
        return agree(askAll(ownership.sourceHasMoved(), this::metadataDigest));
    }

    private int metadataDigest(FastDfsConnection connection) throws IOException {
        return Metadata.digest(connection.storage().metadata(id));
    }

    private <T> Map<Member, Optional<T>> askAll(boolean needsAll, Exchange<FastDfsConnection, T> question) {
        ownership.requireComplete(call);
        return askEach(ownership.members(), needsAll, question);
    }

    /** Without {@code needsAll}, it leaves out the storages that are down, silent or still being filled. */
    private <T> Map<Member, Optional<T>> askEach(
            List<Member> members, boolean needsAll, Exchange<FastDfsConnection, T> question) {
        Map<Member, Optional<T>> answers = new LinkedHashMap<>();
        boolean isQuick = !needsAll && id.kind() != FileId.Kind.APPENDER;
        for (Member member : members) {
            try {
                if (needsAll || (!member.isFilling() && router.isUsable(member))) {
                    answers.put(member, tryAsk(member, it -> question.run(isQuick ? it.useShortTimeout() : it)));
                }
            } catch (IOException e) {
                if (needsAll || e instanceof ErrorStatusException) {
                    throw failureOf(member, e);
                }
            }
        }
        return answers;
    }

    private FastDfsException failureOf(Member member, IOException failure) {
        return call.unavailable(
                "this needs the copy on " + member.route().advertised() + ", which failed: "
                        + OperationContext.describe(failure)
                        + (router.isUsable(member) ? "" : ownership.removalAdvice(member)),
                failure);
    }

    private static boolean agree(Map<Member, ?> answers) {
        return answers.values().stream().distinct().count() <= 1;
    }

    /** The storage computes the CRC, from FastDFS 5.12 on. */
    private static boolean isSame(Optional<FileInfo> one, Optional<FileInfo> other) {
        return one.map(FileInfo::size).equals(other.map(FileInfo::size))
                && one.map(FileInfo::crc32).equals(other.map(FileInfo::crc32));
    }

    /** A replica dates its copy by the last change that it received. */
    private static boolean isOlder(Optional<FileInfo> one, Optional<FileInfo> other) {
        return one.isPresent()
                && other.isPresent()
                && one.get().modified().isBefore(other.get().modified());
    }
}
