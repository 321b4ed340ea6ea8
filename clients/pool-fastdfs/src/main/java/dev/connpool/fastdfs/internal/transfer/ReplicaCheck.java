package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.Replica;
import dev.connpool.fastdfs.Replica.State;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Reports;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Cluster;
import dev.connpool.fastdfs.internal.routing.Copies;
import dev.connpool.fastdfs.internal.routing.Ownership;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Reads every copy of a file and judges it. An ordinary file's content is judged by its name. Whatever a name does not
 * tell is judged by the source's copy, and without that, copies are whole only if they all agree.
 */
public final class ReplicaCheck {
    private final Cluster cluster;
    private final OperationContext call;
    private final FileId id;
    private final Ownership ownership;
    private final Map<StorageInfo, Reading> readings = new LinkedHashMap<>();
    private final Map<StorageInfo, Replica> findings = new LinkedHashMap<>();

    public ReplicaCheck(Cluster cluster, OperationContext call, FileId id) {
        this.cluster = cluster;
        this.call = call;
        this.id = id;
        this.ownership = cluster.owners.current(call, id);
    }

    private record Reading(long size, int crc, int metadataDigest) {}

    public List<Replica> run() {
        ownership.requireComplete(call);
        Copies copies = new Copies(cluster, call, ownership, id);
        for (StorageInfo storage : ownership.members()) {
            try {
                copies.tryAsk(storage, this::read)
                        .ifPresentOrElse(
                                reading -> readings.put(storage, reading),
                                () -> report(storage, State.MISSING, "no such file"));
            } catch (IOException e) {
                report(
                        storage,
                        e instanceof Verifier.Mismatch ? State.DAMAGED : State.UNREACHABLE,
                        OperationContext.describe(e));
            }
        }
        readings.forEach(this::compare);
        return ownership.members().stream()
                .map(storage -> Objects.requireNonNull(findings.get(storage)))
                .toList();
    }

    private Reading read(FastDfsConnection connection) throws IOException {
        boolean isOrdinary = id.kind() == FileId.Kind.ORDINARY;
        boolean isVerified = isOrdinary && cluster.verifier.isEnabled();
        Checksum checksum = isVerified ? cluster.verifier.start() : Checksum.create(false);
        long received =
                Copies.read(connection, id, 0, connection.storage().info(id).size(), checksum);
        try {
            if (isVerified) {
                cluster.verifier.confirm(connection, id, received, checksum);
            } else if (isOrdinary && received != FileNames.size(id)) {
                throw Verifier.Mismatch.ofSize(received, FileNames.size(id));
            }
        } catch (Verifier.Mismatch mismatch) {
            if (!cluster.verifier.isMisnamed(connection, id)) {
                throw mismatch;
            }
        }
        return new Reading(
                received,
                checksum.standard(),
                Copies.digest(connection.storage().metadata(id)));
    }

    private void compare(StorageInfo storage, Reading reading) {
        Reading sources = ownership.isOriginal() ? readings.get(ownership.owner()) : null;
        String fault = (sources == null ? readings.values() : List.of(sources))
                .stream()
                        .filter(other -> !other.equals(reading))
                        .map(other -> difference(reading, other)
                                + (sources == null
                                        ? " another copy, and no source tells which is right"
                                        : " the source"))
                        .findFirst()
                        .orElse("");
        report(storage, fault.isEmpty() ? State.WHOLE : State.DAMAGED, fault);
    }

    private static String difference(Reading reading, Reading other) {
        if (reading.size() != other.size()) {
            return "it has " + reading.size() + " bytes, against " + other.size() + " on";
        }
        return reading.crc() != other.crc() ? "its content differs from that on" : "its metadata differs from that on";
    }

    private void report(StorageInfo storage, State state, String detail) {
        findings.put(storage, new Reports.ReplicaReport(storage.id(), storage.address(), state, detail));
    }
}
