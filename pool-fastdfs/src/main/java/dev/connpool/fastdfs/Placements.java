package dev.connpool.fastdfs;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gives each upload a decision of the tracker's own, so that its balancing, reserve and read-only marks all hold. While
 * uploads come quickly, one of them asks for a batch of decisions in its one round trip. Each is used once, and
 * only while it is fresh.
 */
final class Placements {
    private static final long FRESH = TimeUnit.MILLISECONDS.toNanos(200);
    private static final int MAX_BATCH = 256;

    private final Trackers trackers;
    private final Map<String, Stock> stocks = new ConcurrentHashMap<>();

    Placements(Trackers trackers) {
        this.trackers = trackers;
    }

    Route next(Call call, @Nullable String group) throws Refusal {
        String key = group == null ? "" : group;
        Stock stock = stocks.get(key);
        if (stock == null) {
            // Only a group that exists gets a stock.
            Route route = trackers.placements(call, group, 1).get(0);
            stocks.putIfAbsent(key, new Stock());
            return route;
        }
        long now = System.nanoTime();
        int batch = stock.claimRefill(now);
        if (batch == 0) {
            Route stocked = stock.take();
            return stocked != null
                    ? stocked
                    : trackers.placements(call, group, 1).get(0);
        }
        List<Route> spare = List.of();
        try {
            List<Route> routes = trackers.placements(call, group, batch);
            spare = routes.subList(1, routes.size());
            return routes.get(0);
        } finally {
            stock.refill(spare, now);
        }
    }

    private record Decision(Route route, long askedAt) {}

    private static final class Stock {
        private final Deque<Decision> decisions = new ArrayDeque<>();
        private long lastRefill = System.nanoTime();
        private int batch = 1;
        private boolean refilling;

        /** How many decisions this upload should ask for; 0 if it need not refill. */
        synchronized int claimRefill(long now) {
            while (!decisions.isEmpty() && now - decisions.getFirst().askedAt() > FRESH) {
                decisions.removeFirst();
            }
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

        synchronized @Nullable Route take() {
            return decisions.isEmpty() ? null : decisions.removeFirst().route();
        }

        synchronized void refill(List<Route> routes, long askedAt) {
            routes.forEach(route -> decisions.add(new Decision(route, askedAt)));
            refilling = false;
        }
    }
}
