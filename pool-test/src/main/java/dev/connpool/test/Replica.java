package dev.connpool.test;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** One storage's part in replication: its disk, and the changes on their way to it. The group's monitor guards it. */
final class Replica {
    /** A change, the storage that made it, and when, in seconds. */
    record Entry(Change change, EmbeddedStorage source, long time) {}

    final Disk disk;
    final Deque<Entry> backlog = new ArrayDeque<>();

    /** For each source, the time of the last of its changes that was replayed here. */
    final Map<EmbeddedStorage, Long> syncedUntil = new HashMap<>();

    /** The sources whose changes stay in the backlog. */
    final Set<EmbeddedStorage> heldSources = new HashSet<>();

    boolean paused;
    long lastSourceUpdate;
    long lastSyncUpdate;
    long lastSyncedTimestamp;

    Replica(Disk disk) {
        this.disk = disk;
    }

    void replayBacklog(DataFolder folder, long now) throws IOException {
        Deque<Entry> due = new ArrayDeque<>(backlog);
        due.removeIf(entry -> heldSources.contains(entry.source));
        backlog.removeIf(entry -> !heldSources.contains(entry.source));
        while (!due.isEmpty()) {
            Entry entry = due.remove();
            Entry next = due.peek();
            if (next != null && overtakes(next, entry)) {
                replay(due.remove(), folder, now);
            }
            replay(entry, folder, now);
        }
    }

    /** From 6.15 on a source replays two entries at once, even of one file. This is the order that does harm. */
    private static boolean overtakes(Entry next, Entry entry) {
        return entry.change instanceof Change.Truncate
                && next.change instanceof Change.Write
                && next.change.name().equals(entry.change.name());
    }

    private void replay(Entry entry, DataFolder folder, long now) throws IOException {
        if (entry.change.replay(new Change.Transfer(entry.source.disk(), disk, folder))) {
            // A copy is dated by the change, not by its arrival.
            disk.setTime(entry.change.name(), entry.time);
            received(entry.source, entry.time, now);
        }
    }

    void received(EmbeddedStorage source, long changedAt, long now) {
        syncedUntil.merge(source, changedAt, Math::max);
        lastSyncUpdate = now;
        lastSyncedTimestamp = oldestPosition();
    }

    /** Times are whole seconds, so a change that is held back must not be hidden by one of the same second that was not. */
    long beforeBacklog(long time) {
        return backlog.stream().anyMatch(entry -> entry.time == time) ? time - 1 : time;
    }

    void forgetHistory() {
        syncedUntil.clear();
        lastSourceUpdate = 0;
        lastSyncUpdate = 0;
        lastSyncedTimestamp = 0;
    }

    /** As the real tracker has it: the oldest over the active sources, leaving out those that never sent anything. */
    private long oldestPosition() {
        return syncedUntil.entrySet().stream()
                .filter(synced -> synced.getKey().isActive())
                .mapToLong(Map.Entry::getValue)
                .min()
                .orElseGet(
                        () -> syncedUntil.values().stream().min(Long::compare).orElse(0L));
    }
}
