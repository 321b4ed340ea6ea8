package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Trackers.Placement;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gives each upload a decision of the tracker's own, so that its balancing, reserve and read-only marks all hold. While
 * uploads come quickly, one of them asks for a batch of decisions in its one round trip. Each is used once.
 *
 * <p>A decision that is dropped costs its storage a turn in the tracker's rotation, and a regular rhythm of uploads would
 * drop the same storage's every time. So one that is no longer fresh is still used, if the tracker confirms it.
 */
final class Placements {
    private static final long FRESH = TimeUnit.MILLISECONDS.toNanos(200);
    private static final int MAX_BATCH = 256;

    private final Trackers trackers;
    private final Scheduler clock;
    private final Map<String, Reserve> reserves = new ConcurrentHashMap<>();
    private final Map<String, Allowed> allowed = new ConcurrentHashMap<>();
    private volatile @Nullable String lastGroup;

    Placements(Trackers trackers, Scheduler clock) {
        this.clock = clock;
        this.trackers = trackers;
    }

    /** The decision for one upload, or null if no tracker gives one at once. */
    @Nullable
    Route next(OperationContext call, @Nullable String group) {
        try {
            Placement placement = decide(call, group);
            if (group == null && !placement.group().equals(lastGroup)) {
                lastGroup = placement.group();
            }
            return placement.route();
        } catch (IOException none) {
            return null;
        }
    }

    /** The group that a tracker last chose by itself. */
    @Nullable
    String lastGroup() {
        return lastGroup;
    }

    /** The storages that the tracker allows. Uploads that only found their own one busy share an answer. */
    List<Route> allowed(OperationContext call, @Nullable String group, boolean mayBeCached, boolean waits)
            throws IOException {
        String key = group == null ? "" : group;
        Allowed recent = allowed.get(key);
        long now = clock.nanoTime();
        if (recent == null || !mayBeCached || now - recent.askedAt() > FRESH) {
            List<Placement> placements = new ArrayList<>(trackers.allPlacements(call, group, waits));
            if (group == null) {
                // A tracker that rotates between groups offers another each time.
                placements.addAll(trackers.allPlacements(call, null, waits));
            }
            Map<ServerAddress, Route> routes = new HashMap<>();
            placements.forEach(placement -> routes.put(placement.route().address(), placement.route()));
            recent = new Allowed(List.copyOf(routes.values()), now);
            allowed.put(key, recent);
        }
        return recent.routes();
    }

    private Placement decide(OperationContext call, @Nullable String group) throws IOException {
        String key = group == null ? "" : group;
        Reserve reserve = reserves.get(key);
        if (reserve == null) {
            // Only a group that exists gets a reserve.
            Placement first = trackers.placements(call, group, 1).get(0);
            reserves.putIfAbsent(key, new Reserve(clock.nanoTime()));
            return first;
        }
        Placement overdue = reserve.takeOverdue(clock.nanoTime());
        // Asking for all of one group's storages does not advance the rotation.
        if (overdue != null
                && trackers.allPlacements(call, overdue.group(), false).stream()
                        .anyMatch(other ->
                                other.route().address().equals(overdue.route().address()))) {
            return overdue;
        }
        long now = clock.nanoTime();
        int batch = reserve.claimRefill(now);
        if (batch == 0) {
            Placement reserved = reserve.take();
            return reserved != null
                    ? reserved
                    : trackers.placements(call, group, 1).get(0);
        }
        List<Placement> spare = List.of();
        try {
            List<Placement> placements = trackers.placements(call, group, batch);
            spare = placements.subList(1, placements.size());
            return placements.get(0);
        } finally {
            reserve.refill(spare, now);
        }
    }

    private record Allowed(List<Route> routes, long askedAt) {}

    private record Decision(Placement placement, long askedAt) {}

    private static final class Reserve {
        private final Deque<Decision> decisions = new ArrayDeque<>();
        private final Deque<Placement> overdue = new ArrayDeque<>();
        private long lastRefill;
        private int batch = 1;
        private boolean refilling;

        Reserve(long now) {
            this.lastRefill = now;
        }

        synchronized @Nullable Placement takeOverdue(long now) {
            expire(now);
            return overdue.pollFirst();
        }

        /** How many decisions this upload should ask for; 0 if it need not refill. */
        synchronized int claimRefill(long now) {
            expire(now);
            // Refilling at half keeps the other threads supplied during the round trip.
            if (refilling || decisions.size() > batch / 2) {
                return 0;
            }
            long lasted = now - lastRefill;
            if (lasted < FRESH / 4) {
                batch = Math.min(MAX_BATCH, 2 * batch);
            } else if (lasted > FRESH / 2) {
                batch = lasted > FRESH ? 1 : Math.max(1, batch / 2);
            }
            lastRefill = now;
            refilling = true;
            return batch;
        }

        synchronized @Nullable Placement take() {
            return decisions.isEmpty() ? null : decisions.removeFirst().placement();
        }

        synchronized void refill(List<Placement> placements, long askedAt) {
            placements.forEach(placement -> decisions.add(new Decision(placement, askedAt)));
            refilling = false;
        }

        /** Whole turns of the rotation can be dropped, since that costs every storage the same. */
        private void expire(long now) {
            int before = overdue.size();
            while (!decisions.isEmpty() && now - decisions.getFirst().askedAt() > FRESH) {
                overdue.add(decisions.removeFirst().placement());
            }
            if (overdue.size() > before) {
                long turn = overdue.stream()
                        .map(placement -> placement.route().address())
                        .distinct()
                        .count();
                while (overdue.size() > turn) {
                    for (int i = 0; i < turn; i++) {
                        overdue.removeLast();
                    }
                }
            }
        }
    }
}
