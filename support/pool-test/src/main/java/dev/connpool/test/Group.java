package dev.connpool.test;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Storages that hold the same files, each on a disk of its own. A change is replayed on the other storages before it is
 * acknowledged, except on those that are paused. The group's monitor guards every change that first looks at what is stored.
 */
final class Group {
    final String name;
    final DataFolder folder;
    final List<EmbeddedStorage> storages = new ArrayList<>();
    final AtomicInteger writeTurn = new AtomicInteger();
    final AtomicInteger readTurn = new AtomicInteger();

    private final Clock clock;

    Group(String name, DataFolder folder, Clock clock) {
        this.name = name;
        this.folder = folder;
        this.clock = clock;
    }

    /** The time in seconds, which is all that FastDFS records. */
    long now() {
        return clock.instant().getEpochSecond();
    }

    /** The storage that now has the id in this name. */
    Optional<EmbeddedStorage> sourceOf(StoredName file) {
        int source = file.source();
        return storages.stream().filter(storage -> storage.id() == source).findFirst();
    }

    /** The files of an earlier run were copied to every storage, so each has all that the others ever changed. */
    synchronized void recordEarlierFiles() {
        if (storages.size() < 2 || storages.get(0).disk().names().isEmpty()) {
            return;
        }
        long now = now();
        for (EmbeddedStorage storage : storages) {
            storage.replica.lastSourceUpdate = now;
            storages.stream()
                    .filter(source -> !source.equals(storage))
                    .forEach(source -> storage.replica.received(source, now, now));
        }
    }

    /** Moves finished content to its name, unless that is taken. */
    synchronized boolean publish(Path content, StoredName file, EmbeddedStorage source, Change change)
            throws IOException {
        if (source.disk().has(file.text)) {
            return false;
        }
        Files.move(content, source.disk().prepare(file.text));
        log(source, change);
        return true;
    }

    /** Records a change that the source has made on its own disk. */
    synchronized void log(EmbeddedStorage source, Change change) throws IOException {
        long now = now();
        source.disk().setTime(change.name(), now);
        source.replica.lastSourceUpdate = now;
        source.replica.lastChange = change;
        send(new Replica.Entry(change, source, now));
    }

    synchronized void resendLastChangeOf(EmbeddedStorage source) {
        Change last = source.replica.lastChange;
        if (last != null) {
            unchecked(() -> send(new Replica.Entry(last, source, source.replica.lastSourceUpdate)));
        }
    }

    private void send(Replica.Entry entry) throws IOException {
        for (EmbeddedStorage storage : storages) {
            if (!storage.equals(entry.source()) && !storage.isRebuilding()) {
                storage.replica.backlog.add(entry);
                if (!storage.replica.paused) {
                    storage.replica.replayBacklog(folder, now());
                }
            }
        }
    }

    synchronized void setPaused(EmbeddedStorage storage, boolean paused) {
        storage.replica.paused = paused;
        if (!paused) {
            storage.replica.heldSources.clear();
            unchecked(() -> storage.replica.replayBacklog(folder, now()));
        }
    }

    synchronized void holdChangesOf(EmbeddedStorage source) {
        storages.forEach(storage -> storage.replica.heldSources.add(source));
    }

    /** Whether the storage is past the point in the log at which this file was made. */
    synchronized boolean hasReached(StoredName file, EmbeddedStorage storage) {
        return storage.replica.backlog.stream()
                .map(Replica.Entry::change)
                .noneMatch(change -> change.name().equals(file.text) && !(change instanceof Change.Delete));
    }

    /** The storage's log is gone, and with it the changes that it had not passed on. */
    synchronized void dropLogOf(EmbeddedStorage lost) {
        storages.forEach(storage ->
                storage.replica.backlog.removeIf(entry -> entry.source().equals(lost)));
    }

    synchronized void erase(EmbeddedStorage storage) {
        dropLogOf(storage);
        storage.replica.backlog.clear();
        storage.replica.forgetHistory();
        unchecked(() -> DataFolder.deleteTree(storage.disk().root()));
    }

    /** Fills a storage from the first other one, whose backlog becomes its own. */
    synchronized void fill(EmbeddedStorage empty) {
        Optional<EmbeddedStorage> donor = members()
                .filter(storage -> !storage.equals(empty) && !storage.isRebuilding())
                .findFirst();
        donor.ifPresent(from -> {
            unchecked(() -> folder.copyMissing(from.disk(), empty.disk()));
            empty.replica.backlog.addAll(from.replica.backlog);
            setPaused(empty, empty.replica.paused);
        });
    }

    /** The files on any disk, less those whose removal is still on its way there. */
    synchronized List<String> fileIds() {
        SortedSet<String> all = new TreeSet<>();
        members().forEach(storage -> {
            SortedSet<String> own = new TreeSet<>(storage.disk().fileIds());
            for (Replica.Entry entry : storage.replica.backlog) {
                if (entry.change() instanceof Change.Delete delete) {
                    own.remove(name + "/" + delete.name());
                } else if (entry.change() instanceof Change.Rename rename) {
                    own.remove(name + "/" + rename.oldName());
                }
            }
            all.addAll(own);
        });
        return List.copyOf(all);
    }

    private Stream<EmbeddedStorage> members() {
        return storages.stream().filter(storage -> storage.status() != StorageStatus.DELETED);
    }

    private interface DiskWork {
        void run() throws IOException;
    }

    private void unchecked(DiskWork work) {
        try {
            work.run();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot replicate " + name + " in " + folder.root, e);
        }
    }
}
