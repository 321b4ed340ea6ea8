package dev.connpool.sample;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Service;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.server.ResponseStatusException;

/**
 * Stores an upload at most once, however often it is sent, and tells what became of it. Its sender names it with a key,
 * which the catalog keeps for as long as it lists the file.
 */
@Service
final class Uploads {
    private static final Pattern KEY = Pattern.compile("[\\w-]{1,128}");

    /** A cancelled key matters only while its request may still be on its way, so the oldest are forgotten. */
    private static final int MAX_CANCELLED_KEYS = 10_000;

    private final FileStore store;
    private final Catalog catalog;

    // Guarded by this.
    private final Set<Claim> inProgress = new HashSet<>();
    private final Set<String> cancelled = new LinkedHashSet<>();

    /** The stored file, and whether this request stored it. */
    record Result(StoredFile file, boolean isNew) {}

    /** What an upload must have to itself, between looking for a stored copy and storing its own. */
    private record Claim(String kind, String value) {}

    Uploads(FileStore store, Catalog catalog) {
        this.store = store;
        this.catalog = catalog;
    }

    /** @param unlessStored whether any listed file with the same name and bytes will do, whatever its key */
    Result save(MultipartFile upload, @Nullable String key, boolean unlessStored) throws IOException {
        List<Claim> claims = new ArrayList<>();
        if (key != null) {
            claims.add(claimOf(key));
        }
        if (unlessStored) {
            claims.add(new Claim("name", FileStore.nameOf(upload)));
        }
        begin(claims);
        try {
            Optional<StoredFile> stored = key == null ? Optional.empty() : storedUnder(key, upload);
            if (stored.isEmpty() && unlessStored) {
                stored = copyOf(upload);
            }
            return stored.isPresent() ? new Result(stored.get(), false) : new Result(store.save(upload, key), true);
        } finally {
            end(claims);
        }
    }

    /** The file that was stored under a key. If one is being stored, this waits for the outcome. */
    synchronized Optional<StoredFile> outcome(String key) throws IOException {
        awaitFree(List.of(claimOf(key)));
        return catalog.findByKey(key);
    }

    /** As {@link #outcome}, but final: a request that is still on its way will be refused. */
    synchronized Optional<StoredFile> cancel(String key) throws IOException {
        Optional<StoredFile> stored = outcome(key);
        if (stored.isEmpty() && cancelled.add(key) && cancelled.size() > MAX_CANCELLED_KEYS) {
            cancelled.remove(cancelled.iterator().next());
        }
        return stored;
    }

    private Optional<StoredFile> storedUnder(String key, MultipartFile upload) throws IOException {
        if (isCancelled(key)) {
            throw new ResponseStatusException(HttpStatus.GONE, "This upload was cancelled. Send it with a new key.");
        }
        Optional<StoredFile> stored = catalog.findByKey(key);
        if (stored.isEmpty() || store.isCopy(stored.get(), upload)) {
            return stored;
        }
        // The comparison may have found the file deleted, which frees its key.
        if (catalog.findByKey(key).isPresent()) {
            throw new ResponseStatusException(HttpStatus.UNPROCESSABLE_CONTENT, "Another file has this key.");
        }
        return Optional.empty();
    }

    private Optional<StoredFile> copyOf(MultipartFile upload) throws IOException {
        for (StoredFile file : catalog.newestFirst()) {
            if (store.isCopy(file, upload)) {
                return Optional.of(file);
            }
        }
        return Optional.empty();
    }

    private static Claim claimOf(String key) {
        if (!KEY.matcher(key).matches()) {
            throw new ResponseStatusException(
                    HttpStatus.BAD_REQUEST, "A key has 1 to 128 letters, digits, dashes and underscores.");
        }
        return new Claim("key", key);
    }

    private synchronized boolean isCancelled(String key) {
        return cancelled.contains(key);
    }

    private synchronized void begin(List<Claim> claims) throws IOException {
        awaitFree(claims);
        inProgress.addAll(claims);
    }

    private synchronized void end(List<Claim> claims) {
        claims.forEach(inProgress::remove);
        notifyAll();
    }

    /** The FastDFS client's timeouts bound the wait. */
    private synchronized void awaitFree(List<Claim> claims) throws IOException {
        try {
            while (!Collections.disjoint(inProgress, claims)) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for an earlier upload");
        }
    }
}
