package dev.connpool.test;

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
 */
final class DataFolder implements Closeable {
    final Path root;

    private final Path incoming;
    private final FileChannel lock;
    private final boolean temporary;

    DataFolder(Path folder, boolean temporary) throws IOException {
        this.root = Files.createDirectories(folder).toAbsolutePath().normalize();
        this.incoming = root.resolve(".incoming");
        this.temporary = temporary;
        this.lock = FileChannel.open(root.resolve(".lock"), CREATE, WRITE);
        try {
            if (!tryLock()) {
                throw new IOException("another embedded FastDFS is using " + root);
            }
            deleteTree(incoming);
            Files.createDirectory(incoming);
        } catch (IOException e) {
            lock.close();
            throw e;
        }
    }

    /** A path for content that is still arriving. */
    Path newDraft() {
        return incoming.resolve(UUID.randomUUID().toString());
    }

    @Override
    public void close() throws IOException {
        lock.close();
        if (temporary) {
            deleteTree(root);
        }
    }

    private boolean tryLock() throws IOException {
        try {
            return lock.tryLock() != null;
        } catch (OverlappingFileLockException heldInThisJvm) {
            return false;
        }
    }

    private static void deleteTree(Path top) throws IOException {
        if (Files.exists(top)) {
            try (Stream<Path> paths = Files.walk(top)) {
                for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(path);
                }
            }
        }
    }
}
