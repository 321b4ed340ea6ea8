package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.Scheduler;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Trackers.Placement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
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
public final class Placements {
    private static final long FRESH = TimeUnit.MILLISECONDS.toNanos(200);
    private static final int MAX_BATCH = 256;

    private final Trackers trackers;
    private final Scheduler clock;
    private final Map<String, Reserve> reserves = new ConcurrentHashMap<>();
    private final Map<String, Allowed> allowed = new ConcurrentHashMap<>();

    Placements(Trackers trackers, Scheduler clock) {
        this.clock = clock;
        this.trackers = trackers;
    }

    public Route next(OperationContext call, @Nullable String group) throws ErrorStatusException {
        String key = group == null ? "" : group;
        Reserve reserve = reserves.get(key);
        if (reserve == null) {
            // Only a group that exists gets a reserve.
            Route route = trackers.placements(call, group, 1).get(0).route();
            reserves.putIfAbsent(key, new Reserve(clock.nanoTime()));
            return route;
        }
        Placement overdue = reserve.takeOverdue(clock.nanoTime());
        if (overdue != null && isStillAllowed(call, overdue)) {
            return overdue.route();
        }
        long now = clock.nanoTime();
        int batch = reserve.claimRefill(now);
        if (batch == 0) {
            Placement reserved = reserve.take();
            return (reserved != null
                            ? reserved
                            : trackers.placements(call, group, 1).get(0))
                    .route();
        }
        List<Placement> spare = List.of();
        try {
            List<Placement> placements = trackers.placements(call, group, batch);
            spare = placements.subList(1, placements.size());
            return placements.get(0).route();
        } finally {
            reserve.refill(spare, now);
        }
    }

    /** The storages that the tracker allows, for uploads that cannot use their own decision. They share one answer. */
    List<Route> allowed(OperationContext call, @Nullable String group) throws ErrorStatusException {
        String key = group == null ? "" : group;
        Allowed recent = allowed.get(key);
        long now = clock.nanoTime();
        if (recent == null || now - recent.askedAt() > FRESH) {
            List<Placement> placements = new ArrayList<>(trackers.allPlacements(call, group));
            if (group == null && placements.size() == 1) {
                // A tracker that rotates between groups offers another each time.
                placements.addAll(trackers.allPlacements(call, null));
            }
            recent = new Allowed(placements.stream().map(Placement::route).toList(), now);
            allowed.put(key, recent);
        }
        return recent.routes();
    }

    /** Asking for all of one group's storages does not advance the rotation. */
    private boolean isStillAllowed(OperationContext call, Placement overdue) {
        try {
            return trackers.allPlacements(call, overdue.group()).stream()
                    .anyMatch(other -> other.route().isSameStorage(overdue.route()));
        } catch (ErrorStatusException notNow) {
            return false;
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
