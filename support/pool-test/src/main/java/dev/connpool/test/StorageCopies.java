package dev.connpool.test;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What is on one storage's own disk. A client cannot show this, because it fails over from a bad copy to a good one. */
public interface StorageCopies {
    /** The ids of the files on this disk, sorted. */
    List<String> fileIds();

    /** Where this storage keeps the file, whether or not it has it. Write there to damage this copy alone. */
    Path fileOf(String fileId);

    /** This storage's copy of the file, or empty if it has none. */
    default Optional<byte[]> content(String fileId) {
        return read(fileOf(fileId));
    }

    /** This storage's copy of the file's metadata, as UTF-8. */
    default Map<String, String> metadata(String fileId) {
        Map<String, String> entries = new TreeMap<>();
        read(fileOf(fileId + Disk.METADATA_SUFFIX))
                .map(Metadata::unpack)
                .ifPresent(raw -> raw.forEach((name, value) -> entries.put(utf8(name), utf8(value))));
        return entries;
    }

    private static String utf8(String raw) {
        return new String(raw.getBytes(ISO_8859_1), UTF_8);
    }

    private static Optional<byte[]> read(Path file) {
        try {
            return Optional.of(Files.readAllBytes(file));
        } catch (NoSuchFileException absent) {
            return Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + file, e);
        }
    }
}
