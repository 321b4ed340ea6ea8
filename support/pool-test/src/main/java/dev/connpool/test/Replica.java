package dev.connpool.test;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One storage's part in replication: its disk, and the changes on their way to it. The group's monitor guards it. */
final class Replica {
    /** A change, the storage that made it, and when, in seconds. */
    record Entry(Change change, EmbeddedStorage source, long time) {
        boolean canRunWith(Entry other) {
            return source.equals(other.source) && !change.logText().equals(other.change.logText());
        }

        boolean isFollowedByWrite(Entry later) {
            return later.change instanceof Change.Write && later.change.name().equals(change.name());
        }
    }

    /** The stock setting on a storage with two store paths. */
    private static final int SYNC_THREADS = 4;

    final Disk disk;
    final Deque<Entry> backlog = new ArrayDeque<>();

    /** For each source, the time of the last of its changes that was replayed here. */
    final Map<EmbeddedStorage, Long> syncedUntil = new HashMap<>();

    /** The sources whose changes stay in the backlog. */
    final Set<EmbeddedStorage> heldSources = new HashSet<>();

    /** The last change that this storage made itself. */
    @Nullable
    Change lastChange;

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
            replayBatch(nextBatch(due), folder, now);
        }
    }

    /** From 6.15 on a source replays several entries at once, even of one file. Only a repeated one ends the batch early. */
    private static List<Entry> nextBatch(Deque<Entry> due) {
        List<Entry> batch = new ArrayList<>(List.of(due.remove()));
        while (batch.size() < SYNC_THREADS && !due.isEmpty() && batch.stream().allMatch(due.element()::canRunWith)) {
            batch.add(due.remove());
        }
        return batch;
    }

    /** Takes the orders that do harm: a write overtakes a truncation, or an append that has already checked the size. */
    private void replayBatch(List<Entry> batch, DataFolder folder, long now) throws IOException {
        while (!batch.isEmpty()) {
            Entry entry = batch.remove(0);
            Entry write =
                    batch.stream().filter(entry::isFollowedByWrite).findFirst().orElse(null);
            if (write != null && entry.change instanceof Change.Truncate) {
                batch.remove(write);
                replay(write, folder, now);
            } else if (write != null
                    && entry.change instanceof Change.Write append
                    && append.append()
                    && append.offset() == disk.size(append.name())) {
                batch.remove(write);
                replay(write, folder, now);
                append.writeAt(disk.size(append.name()), new Change.Transfer(entry.source.disk(), disk, folder));
                continue;
            }
            replay(entry, folder, now);
        }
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
        lastChange = null;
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
