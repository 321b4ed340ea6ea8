package dev.connpool.test;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** One storage's part in replication: its disk, and the changes on their way to it. The group's monitor guards it. */
final class Replica {
    /** A change, the storage that made it, and when, in seconds. */
    record Entry(Change change, EmbeddedStorage source, long time) {}

    final Disk disk;
    final Deque<Entry> backlog = new ArrayDeque<>();

    /** For each source, the time of the last of its changes that was replayed here. */
    final Map<EmbeddedStorage, Long> syncedUntil = new HashMap<>();

    boolean paused;
    long lastSourceUpdate;
    long lastSyncUpdate;

    Replica(Disk disk) {
        this.disk = disk;
    }

    void replayBacklog(DataFolder folder, long now) throws IOException {
        for (Entry entry = backlog.peek(); entry != null; entry = backlog.peek()) {
            if (entry.change.replay(new Change.Transfer(entry.source.disk(), disk, folder))) {
                syncedUntil.merge(entry.source, entry.time, Math::max);
                lastSyncUpdate = now;
            }
            backlog.remove();
        }
    }

    /** As the real tracker has it: the oldest over the active sources, leaving out those that never sent anything. */
    long lastSyncedTimestamp() {
        return syncedUntil.entrySet().stream()
                .filter(synced -> synced.getKey().isActive())
                .mapToLong(Map.Entry::getValue)
                .min()
                .orElseGet(
                        () -> syncedUntil.values().stream().min(Long::compare).orElse(0L));
    }
}
