package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.FileInfo;
import dev.connpool.fastdfs.Replica;
import dev.connpool.fastdfs.Replica.State;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Reports;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Copies;
import dev.connpool.fastdfs.internal.routing.Listing;
import dev.connpool.fastdfs.internal.routing.Member;
import dev.connpool.fastdfs.internal.routing.Ownership;
import dev.connpool.fastdfs.internal.routing.Router;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads every copy of a file and judges it. An ordinary file's content is judged by its name, and whatever a name does
 * not tell by the majority of the copies. The source's copy counts instead where there is no majority, and where it may
 * hold a change that the others have yet to get.
 */
public final class ReplicaCheck {
    private final Verifier verifier;
    private final OperationContext call;
    private final FileId id;
    private final Ownership ownership;
    private final Copies copies;
    private final Map<Member, Version> contents = new LinkedHashMap<>();
    private final Map<Member, Version> metadata = new LinkedHashMap<>();
    private final Map<Member, Replica> faults = new HashMap<>();

    public ReplicaCheck(Router router, Verifier verifier, OperationContext call, FileId id) {
        this.verifier = verifier;
        this.call = call;
        this.id = id;
        this.ownership = router.currentOwnerOf(call, id);
        this.copies = router.copies(call, ownership, id);
    }

    /** One copy's content or metadata, and when it was last changed. */
    private record Version(long size, int crc, Instant changed) {
        boolean isSame(Version other) {
            return size == other.size && crc == other.crc;
        }
    }

    public List<Replica> run() {
        ownership.requireComplete(call);
        for (Member member : ownership.members()) {
            try {
                if (copies.tryAsk(member, connection -> read(member, connection))
                        .isEmpty()) {
                    report(member, State.MISSING, "no such file");
                }
            } catch (IOException e) {
                report(
                        member,
                        e instanceof Verifier.Mismatch ? State.DAMAGED : State.UNREACHABLE,
                        OperationContext.describe(e));
            }
        }
        judge(contents, "content");
        judge(metadata, "metadata");
        return ownership.members().stream()
                .map(it -> faults.getOrDefault(it, finding(it, State.WHOLE, "")))
                .toList();
    }

    private boolean read(Member member, FastDfsConnection connection) throws IOException {
        boolean isOrdinary = id.kind() == FileId.Kind.ORDINARY;
        boolean isVerified = isOrdinary && verifier.isEnabled();
        Checksum checksum = isVerified ? verifier.start() : Checksum.create(false);
        FileInfo info = connection.storage().info(id);
        long size = info.size() == 0 ? 0 : connection.storage().read(id, 0, checksum);
        try {
            if (isVerified) {
                verifier.confirm(connection, id, size, checksum);
            } else if (isOrdinary && size != FileNames.size(id)) {
                throw Verifier.Mismatch.ofSize(size, FileNames.size(id));
            }
        } catch (Verifier.Mismatch mismatch) {
            if (!verifier.isMisnamed(connection, id)) {
                throw mismatch;
            }
        }
        byte[] encoded = connection.storage().metadata(id);
        // A storage keeps metadata in a file beside the content. Where there is none, no time tells, so the source
        // wins.
        Instant unknown = member.equals(ownership.owner()) ? ownership.listing().time() : Instant.EPOCH;
        Instant set = encoded.length == 0
                ? unknown
                : connection.storage().info(FileId.parse(id + "-m")).modified();
        metadata.put(member, new Version(0, Metadata.digest(encoded), set));
        contents.put(
                member,
                new Version(
                        size,
                        checksum.standard(),
                        id.kind() == FileId.Kind.APPENDER ? info.modified() : Instant.EPOCH));
        return true;
    }

    private void judge(Map<Member, Version> versions, String part) {
        Version majority = versions.values().stream()
                .filter(one ->
                        2 * versions.values().stream().filter(one::isSame).count() > versions.size())
                .findFirst()
                .orElse(null);
        Version sources = ownership.isOriginal() ? versions.get(ownership.owner()) : null;
        boolean sourceDecides = sources != null
                && (majority == null
                        || sources.changed().isAfter(majority.changed())
                        || !Listing.isLongBefore(
                                sources.changed(), ownership.listing().time()));
        Version right = sourceDecides ? sources : majority;
        String reference = sourceDecides ? "the source" : "most storages";
        versions.forEach((member, version) -> {
            if (right == null) {
                report(
                        member,
                        State.DAMAGED,
                        "its " + part + " differs from another copy, and nothing tells which is right");
            } else if (version.size() != right.size()) {
                report(
                        member,
                        State.DAMAGED,
                        "it has " + version.size() + " bytes, against " + right.size() + " on " + reference);
            } else if (!version.isSame(right)) {
                report(member, State.DAMAGED, "its " + part + " differs from that on " + reference);
            }
        });
    }

    private void report(Member member, State state, String detail) {
        faults.putIfAbsent(member, finding(member, state, detail));
    }

    private static Replica finding(Member member, State state, String detail) {
        return new Reports.ReplicaReport(member.info().id(), member.info().address(), state, detail);
    }
}
