package dev.connpool.core.internal.balance;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** The ways to choose a server. All state is in the {@link Endpoint}s, so each call may offer other candidates. */
public enum Balancer {
    /** The server with the least calls in flight, weighted by latency. Equals take turns. */
    LEAST_LOADED,

    /** The first server that is not ejected. An earlier one is taken back as soon as a trial succeeds. */
    IN_ORDER;

    /** Differences below this come from the caller's machine as much as from a server. */
    private static final long NOISE_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    /** Latencies within this factor count as equal. Otherwise a lone caller would send everything to one server. */
    private static final int EQUAL_WITHIN = 2;

    private static final int SLOW_FROM = 8;

    /**
     * Chooses a server for one call, which the caller must then make: it may be a trial. If all are ejected, it is the one
     * whose trial is due first.
     *
     * @param candidates at least one
     * @param nanoTime the clock, which is read only if a candidate is slow or ejected
     */
    public <S> Endpoint<S> choose(List<Endpoint<S>> candidates, LongSupplier nanoTime) {
        return this == IN_ORDER ? inOrder(candidates, nanoTime) : leastLoaded(candidates, nanoTime);
    }

    /** Whether a server is so much slower than the quickest candidate that waiting for that one is usually better. */
    public static <S> boolean isSlow(Endpoint<S> endpoint, List<Endpoint<S>> candidates) {
        return weight(endpoint, quickest(candidates)) >= SLOW_FROM;
    }

    private static <S> Endpoint<S> inOrder(List<Endpoint<S>> candidates, LongSupplier nanoTime) {
        for (int i = 0; i < candidates.size(); i++) {
            Endpoint<S> candidate = candidates.get(i);
            if (!candidate.isEjected() || candidate.claimTrial(nanoTime.getAsLong())) {
                return candidate;
            }
        }
        return dueFirst(candidates);
    }

    private static <S> Endpoint<S> leastLoaded(List<Endpoint<S>> candidates, LongSupplier nanoTime) {
        Endpoint<S> first = candidates.get(0);
        int turn = first.turn;
        if (turn >= candidates.size()) {
            turn = 0;
        }
        Endpoint<S> next = candidates.get(turn);
        // No server can cost less than an idle one of weight 1.
        if (next.inFlight() == 0 && next.minLatency() <= EQUAL_WITHIN * NOISE_NANOS && !next.isEjected()) {
            next.endTrials();
            first.turn = turn + 1;
            return next;
        }
        return cheapest(candidates, turn, nanoTime);
    }

    private static <S> Endpoint<S> cheapest(List<Endpoint<S>> candidates, int turn, LongSupplier nanoTime) {
        long quickest = quickest(candidates);
        int size = candidates.size();
        int best = -1;
        double leastCost = Double.MAX_VALUE;
        for (int step = 0; step < size; step++) {
            int index = turn + step < size ? turn + step : turn + step - size;
            Endpoint<S> candidate = candidates.get(index);
            double weight = weight(candidate, quickest);
            boolean ejected = candidate.isEjected();
            if (!ejected && weight == 1) {
                candidate.endTrials();
            } else if (candidate.claimTrial(nanoTime.getAsLong())) {
                return candidate;
            }
            double cost = (candidate.inFlight() + 1) * weight;
            if (!ejected && cost < leastCost) {
                leastCost = cost;
                best = index;
            }
        }
        if (best < 0) {
            return dueFirst(candidates);
        }
        candidates.get(0).turn = best + 1;
        return candidates.get(best);
    }

    /** How many times slower than the quickest a server is. One of unknown latency counts as its equal. */
    private static double weight(Endpoint<?> endpoint, long quickest) {
        long latency = endpoint.minLatency();
        return latency / EQUAL_WITHIN <= quickest ? 1 : (double) latency / quickest;
    }

    private static <S> long quickest(List<Endpoint<S>> candidates) {
        long quickest = Long.MAX_VALUE;
        for (int i = 0; i < candidates.size(); i++) {
            Endpoint<S> candidate = candidates.get(i);
            long latency = candidate.minLatency();
            if (latency != 0 && !candidate.isEjected()) {
                quickest = Math.min(quickest, latency);
            }
        }
        return Math.max(NOISE_NANOS, quickest);
    }

    private static <S> Endpoint<S> dueFirst(List<Endpoint<S>> candidates) {
        Endpoint<S> first = candidates.get(0);
        for (Endpoint<S> candidate : candidates) {
            if (candidate.nextTrialAt() - first.nextTrialAt() < 0) {
                first = candidate;
            }
        }
        return first;
    }
}
