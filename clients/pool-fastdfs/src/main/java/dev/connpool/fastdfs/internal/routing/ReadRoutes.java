package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/**
 * The storages that trackers named in the last second for ordinary files, by group and source. A source passes its files on
 * in order, so a replica that has one of them has every older one. Only an answer that served a file is kept, so made-up ids
 * cannot fill the table.
 */
final class ReadRoutes {
    private static final long FRESH = TimeUnit.SECONDS.toNanos(1);

    /** From this age one read asks again while the others go on, so that they do not all wait for the tracker at once. */
    private static final long RENEW_FROM = FRESH * 3 / 4;

    /** Reading ever newer files would ask for each. After this many answers, the source serves those. */
    private static final int MAX_ANSWERS = 8;

    private final LongSupplier clock;
    private final Map<Origin, Known> known = new ConcurrentHashMap<>();

    ReadRoutes(LongSupplier clock) {
        this.clock = clock;
    }

    /**
     * What a tracker said of one file.
     *
     * @param routes where it may be read
     * @param holdsForAll whether any other file of that source would get the same single route
     */
    record Answer(List<Route> routes, boolean holdsForAll, long askedAt) {}

    /** The storages that have the file, or none if a tracker is to be asked. */
    List<Route> find(FileId id) {
        Known recent = known.get(Origin.of(id));
        if (recent == null) {
            return List.of();
        }
        long age = clock.getAsLong() - recent.askedAt();
        if (age > FRESH || (age > RENEW_FROM && !recent.renewing().getAndSet(true))) {
            return List.of();
        }
        return recent.routesFor(FileNames.epochSecond(id));
    }

    void remember(FileId id, Answer answer, Predicate<Route> isSource) {
        long created = FileNames.epochSecond(id);
        List<Holder> holders = answer.routes().stream()
                .map(route -> new Holder(route, isSource.test(route) ? Long.MAX_VALUE : created))
                .toList();
        long singleFrom = answer.holdsForAll() ? Long.MIN_VALUE : holders.size() == 1 ? created : Long.MAX_VALUE;
        Known latest = new Known(holders, singleFrom, 1, answer.askedAt(), new AtomicBoolean());
        known.merge(
                Origin.of(id),
                latest,
                (old, next) -> next.askedAt() - old.askedAt() > RENEW_FROM ? next : old.and(next));
    }

    private record Origin(String group, int source) {
        static Origin of(FileId id) {
            return new Origin(id.group(), FileNames.sourceField(id));
        }
    }

    /** A storage that has the source's files up to this second. */
    private record Holder(Route route, long until) {}

    /**
     * The answers since {@code askedAt}.
     *
     * @param singleFrom the time of the oldest file for which the tracker named only one storage
     */
    private record Known(List<Holder> holders, long singleFrom, int answers, long askedAt, AtomicBoolean renewing) {
        List<Route> routesFor(long created) {
            List<Route> routes = new ArrayList<>(holders.size());
            for (Holder holder : holders) {
                if (created <= holder.until()) {
                    routes.add(holder.route());
                }
            }
            boolean mayBeMore = routes.size() == 1 && created < singleFrom && answers < MAX_ANSWERS;
            return mayBeMore ? List.of() : routes;
        }

        Known and(Known next) {
            Map<ServerAddress, Holder> merged = new LinkedHashMap<>();
            for (Holder holder : holders) {
                merged.put(holder.route().address(), holder);
            }
            for (Holder holder : next.holders) {
                merged.merge(holder.route().address(), holder, (a, b) -> a.until() >= b.until() ? a : b);
            }
            return new Known(
                    List.copyOf(merged.values()),
                    Math.min(singleFrom, next.singleFrom),
                    answers + 1,
                    askedAt,
                    renewing);
        }
    }
}
