package dev.connpool.sample;

import dev.connpool.fastdfs.FastDfsClient;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** The names that people give their files, on the way into FastDFS metadata and back. */
final class FileNames {
    static final int MAX_CHARACTERS = 255;

    /** A metadata value holds 256 bytes, and a character takes up to four. */
    private static final int CHARACTERS_PER_VALUE = 64;

    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

    private FileNames() {}

    /** The name of an upload, without the folders and control characters that it may have been sent with. */
    static String fromUpload(@Nullable String sent) {
        // Browsers and curl write a quote as %22.
        String path = sent == null ? "" : sent.replace("%22", "\"");
        String name = printable(path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1));
        if (name.codePointCount(0, name.length()) > MAX_CHARACTERS) {
            throw new ResponseStatusException(
                    HttpStatus.BAD_REQUEST, "A file name may have at most " + MAX_CHARACTERS + " characters.");
        }
        return name.isBlank() ? "unnamed" : name;
    }

    /** The extension for the file id: none, if FastDFS cannot keep it whole. */
    static String extension(String name) {
        int dot = name.lastIndexOf('.');
        String extension = dot < 0 ? "" : name.substring(dot + 1);
        return FastDfsClient.isValidExtension(extension) ? extension : "";
    }

    /** Spreads the name over {@code name.0}, {@code name.1} and so on. */
    static Map<String, String> toMetadata(String name) {
        int[] characters = name.codePoints().toArray();
        Map<String, String> metadata = new HashMap<>();
        for (int start = 0; start < characters.length; start += CHARACTERS_PER_VALUE) {
            int count = Math.min(CHARACTERS_PER_VALUE, characters.length - start);
            metadata.put(key(metadata.size()), new String(characters, start, count));
        }
        return metadata;
    }

    /** Any client of the cluster can write metadata, so the name is cleaned again. */
    static Optional<String> fromMetadata(Map<String, String> metadata) {
        StringBuilder name = new StringBuilder();
        for (int i = 0; i * CHARACTERS_PER_VALUE < MAX_CHARACTERS; i++) {
            name.append(metadata.getOrDefault(key(i), ""));
        }
        return name.isEmpty() ? Optional.empty() : Optional.of(printable(name.toString()));
    }

    private static String key(int index) {
        return "name." + index;
    }

    private static String printable(String text) {
        return CONTROL.matcher(text).replaceAll("_");
    }
}
