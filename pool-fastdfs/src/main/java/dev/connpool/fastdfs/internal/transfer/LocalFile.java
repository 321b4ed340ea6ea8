package dev.connpool.fastdfs.internal.transfer;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Writes a local file with the result that writing to its path would have, but leaves it alone until all the content
 * is there. The content goes to a temporary file, which is renamed if it can pass for the old one, and else copied in.
 */
final class LocalFile {
    private static final int MAX_LINKS = 40;

    private LocalFile() {}

    public interface Writer {
        void writeTo(FileChannel channel) throws IOException;
    }

    public static void write(Path target, Writer writer) throws IOException {
        Path file = followLinks(target.toAbsolutePath());
        boolean exists = Files.exists(file);
        if (exists && !Files.isWritable(file)) {
            throw new AccessDeniedException(file.toString());
        }
        String name = ".fastdfs-" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".part";
        boolean beside = !exists || Files.isWritable(file.resolveSibling("."));
        Path part = beside ? file.resolveSibling(name) : Files.createTempFile("fastdfs-", ".part");
        try {
            boolean canRename;
            try (FileChannel channel = FileChannel.open(part, WRITE, beside ? CREATE_NEW : WRITE)) {
                canRename = !exists || (beside && resemble(file, part));
                writer.writeTo(channel);
            }
            if (canRename) {
                Files.move(part, file, StandardCopyOption.ATOMIC_MOVE);
            } else {
                try (OutputStream out = Files.newOutputStream(file)) {
                    Files.copy(part, out);
                }
            }
        } finally {
            Files.deleteIfExists(part);
        }
    }

    /** Unlike {@code toRealPath}, it follows a link to a file that does not exist yet. */
    private static Path followLinks(Path path) throws IOException {
        Path file = path;
        for (int links = 0; Files.isSymbolicLink(file); links++) {
            if (links == MAX_LINKS) {
                throw new FileSystemException(path.toString(), null, "Too many levels of symbolic links");
            }
            file = file.resolveSibling(Files.readSymbolicLink(file));
        }
        return file;
    }

    /** Gives the part the file's mode and owners, and tells whether it can then take the file's place unnoticed. */
    private static boolean resemble(Path file, Path part) throws IOException {
        if (!file.getFileSystem().supportedFileAttributeViews().contains("unix")) {
            return true;
        }
        Map<String, Object> old = Files.readAttributes(file, "unix:mode,uid,gid,nlink,dev");
        try {
            for (String attribute : new String[] {"mode", "gid", "uid"}) {
                Files.setAttribute(part, "unix:" + attribute, old.get(attribute));
            }
        } catch (FileSystemException notPermitted) {
            return false;
        }
        // A rename would part a file from its other hard links, and fails on one that is mounted on its own.
        return Integer.valueOf(1).equals(old.get("nlink"))
                && Files.getAttribute(part, "unix:dev").equals(old.get("dev"));
    }
}
