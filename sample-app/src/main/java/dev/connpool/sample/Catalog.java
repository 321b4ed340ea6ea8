package dev.connpool.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/**
 * The files that were uploaded here, since FastDFS cannot list its own. It is a log with one JSON object a line,
 * {@code {"added":{...},"key":"..."}} or {@code {"removed":"id"}}, which is replayed at start. It is rewritten without
 * its deleted files then, and whenever they outnumber the rest.
 */
@Component
final class Catalog implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);

    /** Not the application's mapper, whose settings must not change what is on disk. */
    private static final JsonMapper JSON = JsonMapper.shared();

    /** A rewrite waits for the disk, so a short list is not rewritten at every delete. */
    private static final int MIN_DELETES_BEFORE_REWRITE = 100;

    private final Path path;
    private final Map<String, StoredFile> files = new LinkedHashMap<>();

    /** The keys of the uploads that had one. */
    private final Map<String, String> keysById = new HashMap<>();

    private final Map<String, StoredFile> byKey = new HashMap<>();

    /** A rewrite keeps these, since someone may yet repair one by hand. */
    private final List<String> unreadableLines = new ArrayList<>();

    private OutputStream log;
    private int deletes;

    private record Change(
            @Nullable StoredFile added,
            @Nullable String key,
            @Nullable String removed) {}

    Catalog(SampleProperties properties, Optional<EmbeddedFastDfs> embedded) throws IOException {
        // The embedded server's ids mean nothing to a real cluster, so each has its own list.
        path = Files.createDirectories(properties.data().toPath())
                .resolve(embedded.isPresent() ? "embedded-catalog.jsonl" : "catalog.jsonl");
        log = new FileOutputStream(path.toFile(), true);
        replay();
        if (deletes > 0) {
            rewrite();
        }
    }

    synchronized void add(StoredFile file, @Nullable String key) throws IOException {
        write(log, addition(file, key));
        apply(new Change(file, key, null));
    }

    synchronized void remove(FileId id) throws IOException {
        if (files.containsKey(id.toString())) {
            write(log, JSON.writeValueAsString(Map.of("removed", id.toString())));
            apply(new Change(null, null, id.toString()));
            if (deletes > Math.max(MIN_DELETES_BEFORE_REWRITE, files.size())) {
                rewrite();
            }
        }
    }

    synchronized Optional<StoredFile> find(FileId id) {
        return Optional.ofNullable(files.get(id.toString()));
    }

    synchronized Optional<StoredFile> findByKey(String key) {
        return Optional.ofNullable(byKey.get(key));
    }

    synchronized List<StoredFile> newestFirst() {
        List<StoredFile> all = new ArrayList<>(files.values());
        Collections.reverse(all);
        return all;
    }

    @Override
    public synchronized void close() throws IOException {
        log.close();
    }

    private static String addition(StoredFile file, @Nullable String key) {
        var line = JSON.createObjectNode().putPOJO("added", file);
        return JSON.writeValueAsString(key == null ? line : line.put("key", key));
    }

    private static void write(OutputStream out, String line) throws IOException {
        // The line break comes first, to end a line that a crash or a full disk has left unfinished.
        out.write(("\n" + line).getBytes(UTF_8));
    }

    private void replay() throws IOException {
        try (BufferedReader lines = new BufferedReader(new FileReader(path.toFile(), UTF_8))) {
            int number = 1;
            for (String line = lines.readLine(); line != null; line = lines.readLine(), number++) {
                try {
                    if (!line.isBlank()) {
                        apply(JSON.readValue(line, Change.class));
                    }
                } catch (JacksonException e) {
                    LOG.warn("Skipped line {} of {}, which is incomplete or not JSON", number, path);
                    unreadableLines.add(line);
                }
            }
        }
    }

    private void apply(Change change) {
        StoredFile added = change.added();
        if (added != null) {
            files.put(added.id(), added);
            if (change.key() != null) {
                keysById.put(added.id(), change.key());
                byKey.put(change.key(), added);
            }
        }
        if (files.remove(change.removed()) != null) {
            byKey.remove(keysById.remove(change.removed()));
            deletes++;
        }
    }

    /** Replaces the log in one step, so that a crash or a full disk leaves the old one whole. */
    private void rewrite() throws IOException {
        deletes = 0;
        Path target = path.toRealPath();
        Path next = target.resolveSibling(target.getFileName() + ".new");
        log.close();
        try (FileOutputStream file = new FileOutputStream(next.toFile());
                OutputStream out = new BufferedOutputStream(file)) {
            for (String line : unreadableLines) {
                write(out, line);
            }
            for (StoredFile stored : files.values()) {
                write(out, addition(stored, keysById.get(stored.id())));
            }
            out.flush();
            file.getFD().sync();
            out.close();
            Files.move(next, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            LOG.warn("{} keeps its deleted files for now: {}", path, e.toString());
        }
        log = new FileOutputStream(path.toFile(), true);
    }
}
