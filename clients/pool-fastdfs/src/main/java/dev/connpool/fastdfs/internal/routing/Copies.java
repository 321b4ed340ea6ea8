package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.PoolException;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.FileInfo;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.Exchange;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the copies of one file, for the calls that are safe only while no replica is behind. */
public record Copies(Router router, OperationContext call, Ownership ownership, FileId id, Duration longestWait) {
    static final Duration USUAL_WAIT = Duration.ofSeconds(5);

    /** A storage writes its log once a second, and then passes it on. */
    static final Duration USUAL_LAG = Duration.ofSeconds(2);

    private static final String SOURCE_IS_GONE = "its source was removed, rebuilt or moved to another address";

    /** Waits for all of {@code network-timeout}, for a file that has just been stored and may be large. */
    public Copies patiently() {
        return new Copies(router, call, ownership, id, Duration.ofNanos(Long.MAX_VALUE));
    }

    /** One storage's answer, or empty if it lacks the file. A storage that fails makes the call {@code Unavailable}. */
    public <T> Optional<T> ask(Member member, Exchange<FastDfsConnection, T> question) {
        return askEach(List.of(member), true, question).getOrDefault(member, Optional.empty());
    }

    /** Whether any of the storages has the file. With {@code needsAll} none may be down. */
    public boolean isOnAny(List<Member> members, boolean needsAll) {
        return askEach(members, needsAll, this::size).values().stream().anyMatch(Optional::isPresent);
    }

    /** Waits until every member has the same bytes, or none has the file. */
    public void awaitSameContent(String why) {
        require(why, () -> agree(askAll(true, this::content)));
    }

    /** Waits until no member has a change that the owner lacks. A replica dates its copy by the last that it received. */
    public void awaitOwnerIsNewest() {
        require(SOURCE_IS_GONE, () -> {
            var all = askAll(true, it -> it.storage().infoWithCrc(id));
            Optional<FileInfo> owners = all.getOrDefault(ownership.owner(), Optional.empty());
            Instant ownersTime = owners.map(FileInfo::modified).orElse(Instant.MIN);
            return all.values().stream()
                    .allMatch(copy -> copy.map(Copies::digest).equals(owners.map(Copies::digest))
                            || copy.map(FileInfo::modified).orElse(Instant.MAX).isBefore(ownersTime));
        });
    }

    /** Waits until the owner and every other storage that is up have a new file with this metadata, and tells whether they do. */
    public boolean awaitSpread(byte[] metadata) {
        return router.await(call, longestWait, () -> {
            Map<Member, Optional<Integer>> live = askEach(ownership.members(), false, this::metadataDigest);
            return Optional.of(Metadata.digest(metadata)).equals(live.get(ownership.owner())) && agree(live);
        });
    }

    /** Waits until every member has the same bytes after a change of size, and tells whether they do. It never throws. */
    public boolean awaitResize() {
        try {
            return router.await(
                    call, longestWait, () -> agree(askAll(true, this::size)) && agree(askAll(true, this::content)));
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
        router.await(call, longestWait, this::haveSameMetadata);
    }

    /** Gives a delete the usual time to reach those of the storages that are up, and tells whether none has the file. */
    boolean awaitGoneFrom(List<Member> members) {
        return router.await(call, USUAL_LAG, () -> !isOnAny(members, false));
    }

    /** Waits until the others that are up have the file too, or the holder has lost it, which is "not found". */
    void ruleOutMissedDelete(Member holder) {
        require(holder.route().advertised() + " was away, and may have missed a delete", () -> {
            if (!isOnAny(List.of(holder), true)) {
                throw call.notFound();
            }
            return !askEach(ownership.members(), false, this::size).containsValue(Optional.empty());
        });
    }

    /**
     * The replicas that are up, if each has the file with the same metadata, which includes this client's own change, and
     * each that is down has had time to get it. Otherwise none. The name of a slave does not tell that time.
     */
    List<Member> replicasIfSettled(RecentChanges.@Nullable Change own) {
        List<Member> replicas = new ArrayList<>(ownership.members());
        replicas.remove(ownership.owner());
        Map<Member, Optional<Integer>> live = askEach(replicas, false, this::metadataDigest);
        for (Member replica : replicas) {
            Optional<Integer> digest = live.get(replica);
            boolean isSettled = digest == null
                    ? id.kind() == FileId.Kind.ORDINARY && replica.ranLongAfter(id.created())
                    : digest.isPresent()
                            && (own == null || own.value() == digest.get() || own.hasReached(replica, ownership));
            if (!isSettled) {
                return List.of();
            }
        }
        // An owner that stops as it passes a file on sends it again when it starts, even after a delete.
        boolean staysDeleted = askEach(replicas, false, it -> it.storage().info(id)).values().stream()
                .flatMap(Optional::stream)
                .anyMatch(copy -> !ownership.mayBePassingOn(copy.modified()));
        return agree(live) && staysDeleted ? List.copyOf(live.keySet()) : List.of();
    }

    /** Whether nothing listens at the storage's address. Unlike one that is silent, it cannot come back without a start. */
    boolean hasStopped(Member member) {
        try {
            return router.only(call, member.route(), false).ask(connection -> {
                connection.useShortTimeout().ping();
                return false;
            });
        } catch (IOException e) {
            return Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
                    .anyMatch(ConnectException.class::isInstance);
        }
    }

    /** Waits for replication to bring a state about, or makes the call {@code Unavailable}. */
    public void require(String why, BooleanSupplier state) {
        if (!router.await(call, longestWait, state::getAsBoolean)) {
            String advice = "Try again once the replicas have caught up. If checkReplicas keeps showing a difference, "
                    + "store the content as a new file and delete this one";
            throw call.unavailable(why + ", and the copies of " + id + " differ. " + advice, null);
        }
    }

    private boolean haveSameMetadata() {
        Map<Member, ?> live = askAll(ownership.sourceHasMoved(), this::metadataDigest);
        return live.containsKey(ownership.owner()) && agree(live);
    }

    private long size(FastDfsConnection connection) throws IOException {
        return connection.storage().info(id).size();
    }

    private String content(FastDfsConnection connection) throws IOException {
        return digest(connection.storage().infoWithCrc(id));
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
                    T answer = router.only(call, member.route(), true)
                            .ask(it -> question.run(isQuick ? it.useShortTimeout() : it));
                    answers.put(member, Optional.of(answer));
                }
            } catch (IOException e) {
                if (ErrorStatusException.is(e, ErrorStatusException.NOT_FOUND)) {
                    answers.put(member, Optional.empty());
                } else if (needsAll || e instanceof ErrorStatusException) {
                    String advice = router.isUsable(member) ? "" : ownership.removalAdvice(member);
                    String failed = member.route().advertised() + ", which failed: " + OperationContext.describe(e);
                    throw call.unavailable("this needs the copy on " + failed + advice, e);
                }
            }
        }
        return answers;
    }

    private static boolean agree(Map<Member, ?> answers) {
        return answers.values().stream().distinct().count() <= 1;
    }

    /** The storage computes the CRC, from FastDFS 5.12 on. */
    private static String digest(FileInfo copy) {
        return copy.size() + " " + copy.crc32();
    }
}
