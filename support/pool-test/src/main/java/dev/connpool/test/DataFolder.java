package dev.connpool.test;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The folder of an embedded cluster. A file lies at the path that is its id. It is written under
 * {@code .incoming} and then moved, so it is there whole or not at all.
 *
 * <p>That copy belongs to the group's first storage, and is the only one that outlives the cluster. The other
 * storages' copies are made under {@code .replicas} at the start and removed at the end.
 */
final class DataFolder implements Closeable {
    final Path root;

    private final Path incoming;
    private final Path replicas;
    private final FileChannel lock;
    private final boolean temporary;

    DataFolder(Path folder, boolean temporary) throws IOException {
        this.root = Files.createDirectories(folder).toAbsolutePath().normalize();
        this.incoming = root.resolve(".incoming");
        this.replicas = root.resolve(".replicas");
        this.temporary = temporary;
        this.lock = FileChannel.open(root.resolve(".lock"), CREATE, WRITE);
        try {
            if (!tryLock()) {
                throw new IOException("another embedded FastDFS is using " + root);
            }
            deleteTree(incoming);
            Files.createDirectory(incoming);
            salvageReplicas();
        } catch (IOException e) {
            lock.close();
            throw e;
        }
    }

    /** A path for content that is still arriving. */
    Path newDraft() {
        return incoming.resolve(UUID.randomUUID().toString());
    }

    /** The disk of a group's storage, counted from 0, with every file that the folder holds for the group. */
    Disk openDisk(String group, int index) throws IOException {
        Disk first = diskAt(root.resolve(group));
        if (index == 0) {
            return first;
        }
        Disk replica = diskAt(replicas.resolve(Integer.toString(index + 1)).resolve(group));
        copyMissing(first, replica);
        return replica;
    }

    void copy(String name, Disk from, Disk to) throws IOException {
        Files.move(Files.copy(from.path(name), newDraft(), COPY_ATTRIBUTES), to.prepare(name), ATOMIC_MOVE);
    }

    void copyMissing(Disk from, Disk to) throws IOException {
        for (String name : from.names()) {
            if (!to.has(name)) {
                copy(name, from, to);
            }
        }
    }

    /** The caller has brought the first storage of each group up to date. */
    @Override
    public void close() throws IOException {
        try (lock) {
            if (lock.isOpen()) {
                deleteTree(replicas);
            }
        }
        if (temporary) {
            deleteTree(root);
        }
    }

    /** A process that died while replication was paused may have left a file's only copy with a replica. */
    private void salvageReplicas() throws IOException {
        if (Files.exists(replicas)) {
            try (Stream<Path> paths = Files.walk(replicas, 2)) {
                for (Path group : paths.filter(path -> replicas.relativize(path).getNameCount() == 2)
                        .toList()) {
                    Disk replica = diskAt(group);
                    copyMissing(replica, openDisk(replica.group(), 0));
                }
            }
            deleteTree(replicas);
        }
    }

    private static Disk diskAt(Path groupFolder) {
        return new Disk(groupFolder.getFileName().toString(), groupFolder.resolve("M00"));
    }

    private boolean tryLock() throws IOException {
        try {
            return lock.tryLock() != null;
        } catch (OverlappingFileLockException heldInThisJvm) {
            return false;
        }
    }

    static void deleteTree(Path top) throws IOException {
        if (Files.exists(top)) {
            try (Stream<Path> paths = Files.walk(top)) {
                for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(path);
                }
            }
        }
    }
}
