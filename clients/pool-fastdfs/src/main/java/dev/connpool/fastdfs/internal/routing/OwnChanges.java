package dev.connpool.fastdfs.internal.routing;

import dev.connpool.fastdfs.FileId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What this client has changed, so that it never reads a copy from before its own change. No length of time proves that
 * a change has reached a replica, so the latest changes are kept with evidence to look for. Of older ones only the fact
 * is kept, and those files are read from their owner alone.
 */
public final class OwnChanges {
    static final int CAPACITY = 16_384;
    /** A tracker takes a file to have reached every replica after this long. */
    static final Duration LONGEST_LAG = Duration.ofDays(1);

    /** What changes apart from the other. Content includes whether the file exists. */
    public enum Part {
        CONTENT,
        METADATA
    }

    /**
     * One change of this client.
     *
     * @param storage the {@link Ownership#identity} of the storage that took it; null for whichever owns the file
     */
    public record Change(@Nullable String storage, Evidence evidence, long at) {
        public boolean isDelete() {
            return evidence instanceof Evidence.Absence;
        }

        boolean mayBeDelete() {
            return isDelete() || storage == null;
        }
    }

    private final LongSupplier nanoClock;
    private final Map<String, Change> latest = new ConcurrentHashMap<>();
    private final Deque<String> oldestFirst = new ArrayDeque<>();
    private final ExpiringBloomFilter evicted;

    OwnChanges(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        this.evicted = new ExpiringBloomFilter(LONGEST_LAG, nanoClock);
    }

    public void record(FileId id, Part part, String storage, Evidence evidence) {
        update(id, part, storage, earlier -> evidence);
    }

    /** Records a change whose evidence builds on that of the one before it. */
    public synchronized void update(FileId id, Part part, String storage, UnaryOperator<Evidence> next) {
        String key = key(id, part);
        Change earlier = latest.get(key);
        Evidence evidence = next.apply(earlier == null ? new Evidence.None() : earlier.evidence());
        latest.put(key, new Change(storage, evidence, nanoClock.getAsLong()));
        if (earlier == null) {
            oldestFirst.add(key);
        }
        if (oldestFirst.size() > CAPACITY) {
            // Readers take no lock, so the key enters the filter before it leaves the map.
            String oldest = oldestFirst.removeFirst();
            evicted.add(oldest);
            latest.remove(oldest);
        }
    }

    /** The change that a read of this part must show, or null if any copy will do. */
    @Nullable
    public Change find(FileId id, Part part) {
        Change content = find(key(id, Part.CONTENT));
        boolean decides = part == Part.CONTENT || (content != null && content.mayBeDelete());
        return decides ? content : find(key(id, Part.METADATA));
    }

    Instant timeOf(Change change) {
        return Instant.now().minusNanos(nanoClock.getAsLong() - change.at());
    }

    public boolean isRecent(Change change) {
        return nanoClock.getAsLong() - change.at() < LONGEST_LAG.toNanos();
    }

    private @Nullable Change find(String key) {
        Change change = latest.get(key);
        return change == null && evicted.mayContain(key)
                ? new Change(null, new Evidence.None(), nanoClock.getAsLong())
                : change;
    }

    private static String key(FileId id, Part part) {
        return part.name() + id.group() + id.path();
    }
}
