package dev.connpool.fastdfs.internal.routing;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The routes that trackers gave in the last second for ordinary files, by group and source. Only a route that served a
 * file is kept, so made-up ids cannot fill the table.
 */
public final class ReadRoutes {
    private static final long FRESH = TimeUnit.SECONDS.toNanos(1);

    private final Map<Origin, Known> routes = new ConcurrentHashMap<>();

    @Nullable
    public Route find(FileId id) {
        Known known = routes.get(Origin.of(id));
        if (known == null || System.nanoTime() - known.askedAt() > FRESH) {
            return null;
        }
        // A replica that a tracker gave for one file has every older file of that source, but perhaps no newer one.
        boolean hasIt = known.isSource() || !id.created().isAfter(known.givenFor());
        return hasIt ? known.route() : null;
    }

    void remember(FileId id, Route route, boolean isSource, long askedAt) {
        routes.put(Origin.of(id), new Known(route, isSource, id.created(), askedAt));
    }

    private record Origin(String group, int source) {
        static Origin of(FileId id) {
            return new Origin(id.group(), FileNames.sourceField(id));
        }
    }

    private record Known(Route route, boolean isSource, Instant givenFor, long askedAt) {}
}
