package dev.connpool.test;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Storages that hold the same files. They share one copy, so replication is instant unless paused.
 * The group's monitor guards every change that first looks at what is stored.
 */
final class Group {
    private static final String METADATA_SUFFIX = "-m";

    final String name;
    final DataFolder folder;
    final List<EmbeddedStorage> storages = new ArrayList<>();
    final AtomicInteger uploadTurn = new AtomicInteger();
    final AtomicInteger readTurn = new AtomicInteger();

    private final Map<String, EmbeddedStorage> unreplicated = new ConcurrentHashMap<>();
    private boolean replicating = true;

    Group(String name, DataFolder folder) {
        this.name = name;
        this.folder = folder;
    }

    List<EmbeddedStorage> running(Predicate<EmbeddedStorage> filter) {
        return storages.stream()
                .filter(EmbeddedStorage::isRunning)
                .filter(filter)
                .toList();
    }

    Optional<EmbeddedStorage> sourceOf(StoredName file) {
        int source = file.source();
        return storages.stream().filter(storage -> storage.id == source).findFirst();
    }

    synchronized void setReplicating(boolean replicating) {
        this.replicating = replicating;
        if (replicating) {
            unreplicated.clear();
        }
    }

    boolean hasReached(StoredName file, EmbeddedStorage storage) {
        return unreplicated.getOrDefault(file.text, storage).equals(storage);
    }

    Path path(StoredName file) {
        return folder.root.resolve(name).resolve(file.text);
    }

    static Path metadataOf(Path file) {
        return file.resolveSibling(file.getFileName() + METADATA_SUFFIX);
    }

    /** The path of a file that this storage has. */
    Path find(StoredName file, EmbeddedStorage storage) throws Refusal {
        Path path = path(file);
        Refusal.unless(hasReached(file, storage) && Files.isRegularFile(path, NOFOLLOW_LINKS), Refusal.NOT_FOUND);
        return path;
    }

    /** Moves finished content to its name, unless that is taken. */
    synchronized boolean publish(Path content, StoredName file, EmbeddedStorage source) throws IOException {
        Path path = path(file);
        if (Files.exists(path, NOFOLLOW_LINKS)) {
            return false;
        }
        if (!replicating) {
            unreplicated.put(file.text, source);
        }
        Files.createDirectories(path.getParent());
        Files.move(content, path);
        return true;
    }

    synchronized List<String> fileIds() throws IOException {
        Path top = folder.root.resolve(name);
        if (!Files.isDirectory(top)) {
            return List.of();
        }
        try (Stream<Path> paths = Files.walk(top)) {
            return paths.filter(Files::isRegularFile)
                    .map(path -> folder.root.relativize(path).toString().replace('\\', '/'))
                    .filter(id -> !id.endsWith(METADATA_SUFFIX))
                    .sorted()
                    .toList();
        }
    }
}
