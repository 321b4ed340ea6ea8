package dev.connpool.fastdfs.internal.protocol;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FileInfo;
import dev.connpool.fastdfs.GroupInfo;
import dev.connpool.fastdfs.Replica;
import dev.connpool.fastdfs.ServerHealth;
import dev.connpool.fastdfs.StorageInfo;
import java.time.Instant;
import java.util.OptionalInt;

/** The values behind the API's interfaces. They are public records, so that JSON mappers and templates can read them. */
public final class Reports {
    private Reports() {}

    public record FileReport(long size, Instant modified, OptionalInt crc32, String source) implements FileInfo {}

    public record GroupReport(String name, long totalBytes, long freeBytes, int storages) implements GroupInfo {}

    public record StorageReport(
            String id,
            ServerAddress address,
            StorageInfo.Status status,
            String version,
            long totalBytes,
            long freeBytes,
            boolean readable,
            boolean writable,
            Instant syncedUntil,
            Instant lastChange,
            Instant lastReceived,
            Instant lastHeartbeat,
            Instant joined,
            Instant started,
            boolean trunkServer)
            implements StorageInfo {}

    public record ServerReport(ServerHealth.Role role, String address, boolean available) implements ServerHealth {}

    public record ReplicaReport(String storage, ServerAddress address, Replica.State state, String detail)
            implements Replica {}
}
