package dev.connpool.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.test.EmbeddedFastDfs;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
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
 * {@code {"added":{...}}} or {@code {"removed":"id"}}, which is replayed at start.
 */
@Component
final class Catalog implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);

    /** Not the application's mapper, whose settings must not change what is on disk. */
    private static final JsonMapper JSON = JsonMapper.shared();

    private final Map<String, StoredFile> files = new LinkedHashMap<>();
    private final OutputStream log;

    private record Change(
            @Nullable StoredFile added, @Nullable String removed) {}

    Catalog(SampleProperties properties, Optional<EmbeddedFastDfs> embedded) throws IOException {
        // The embedded server's ids mean nothing to a real cluster, so each has its own list.
        Path path = Files.createDirectories(properties.data().toPath())
                .resolve(embedded.isPresent() ? "embedded-catalog.jsonl" : "catalog.jsonl");
        if (Files.exists(path)) {
            replay(path);
        }
        log = new FileOutputStream(path.toFile(), true);
    }

    synchronized void add(StoredFile file) throws IOException {
        append(Map.of("added", file));
        files.put(file.id(), file);
    }

    synchronized void remove(String id) throws IOException {
        if (files.containsKey(id)) {
            append(Map.of("removed", id));
            files.remove(id);
        }
    }

    synchronized Optional<StoredFile> find(String id) {
        return Optional.ofNullable(files.get(id));
    }

    synchronized List<StoredFile> newestFirst() {
        List<StoredFile> all = new ArrayList<>(files.values());
        Collections.reverse(all);
        return all;
    }

    @Override
    public void close() throws IOException {
        log.close();
    }

    private void append(Map<String, Object> change) throws IOException {
        // The line break comes first, to end a line that a crash or a full disk has left unfinished.
        log.write(("\n" + JSON.writeValueAsString(change)).getBytes(UTF_8));
    }

    private void replay(Path path) throws IOException {
        try (BufferedReader lines = new BufferedReader(new FileReader(path.toFile(), UTF_8))) {
            int number = 1;
            for (String line = lines.readLine(); line != null; line = lines.readLine(), number++) {
                try {
                    if (!line.isBlank()) {
                        apply(JSON.readValue(line, Change.class));
                    }
                } catch (JacksonException e) {
                    LOG.warn("Skipped line {} of {}, which is incomplete or not JSON", number, path);
                }
            }
        }
    }

    private void apply(Change change) {
        if (change.added() != null) {
            files.put(change.added().id(), change.added());
        }
        files.remove(change.removed());
    }
}
