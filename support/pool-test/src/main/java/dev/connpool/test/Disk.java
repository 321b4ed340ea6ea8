package dev.connpool.test;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The one store path of a storage, embedded or real. The file named {@code M00/x} is {@code x} under the root. */
record Disk(String group, Path root) {
    static final String METADATA_SUFFIX = "-m";

    private static final String STORE_PATH = "M00/";

    /** A real storage keeps its own state beside the files. */
    private static final Pattern STORED = Pattern.compile("[0-9A-F]{2}/[0-9A-F]{2}/[\\w-]{27}[\\w.-]*");

    Path path(String name) {
        return root.resolve(name.substring(STORE_PATH.length()));
    }

    Path pathOfId(String fileId) {
        String prefix = group + "/" + STORE_PATH;
        if (!fileId.startsWith(prefix)
                || !STORED.matcher(fileId.substring(prefix.length())).matches()) {
            throw new IllegalArgumentException("\"" + fileId + "\" is not the id of a file in " + prefix);
        }
        return root.resolve(fileId.substring(prefix.length()));
    }

    /** The file's size, or -1 if it is not here. */
    long size(String name) throws IOException {
        return has(name) ? Files.size(path(name)) : -1;
    }

    boolean has(String name) {
        return Files.isRegularFile(path(name), NOFOLLOW_LINKS);
    }

    /** The path of a file that a request needs. */
    Path find(StoredName file) throws Refusal {
        Refusal.unless(has(file.text), Refusal.NOT_FOUND);
        return path(file.text);
    }

    /** The path of a file that is about to be written. */
    Path prepare(String name) throws IOException {
        Path path = path(name);
        Files.createDirectories(path.getParent());
        return path;
    }

    /** Sets the time of a file, if it is here, to a number of seconds. */
    void setTime(String name, long time) throws IOException {
        if (has(name)) {
            Files.setLastModifiedTime(path(name), FileTime.from(time, TimeUnit.SECONDS));
        }
    }

    /** The names of all files, metadata files included, sorted. */
    List<String> names() {
        if (!Files.isDirectory(root)) {
            return List.of();
        }
        try (Stream<Path> paths = Files.walk(root)) {
            return paths.filter(Files::isRegularFile)
                    .map(path -> root.relativize(path).toString().replace('\\', '/'))
                    .filter(STORED.asMatchPredicate())
                    .map(STORE_PATH::concat)
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot list " + root, e);
        }
    }

    List<String> fileIds() {
        return names().stream()
                .filter(name -> !name.endsWith(METADATA_SUFFIX))
                .map(name -> group + "/" + name)
                .toList();
    }
}
