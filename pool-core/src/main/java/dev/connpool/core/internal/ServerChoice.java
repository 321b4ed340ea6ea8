package dev.connpool.core.internal;

import dev.connpool.core.BalancedPool.Policy;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Chooses the server for one call. All state is in the {@link Server}s, so each call may offer other candidates. */
public final class ServerChoice {
    /** Differences below this come from the caller's machine as much as from a server. */
    private static final long NOISE_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    /** Latencies within this factor count as equal. Otherwise a lone caller would send everything to one server. */
    private static final int EQUAL_WITHIN = 2;

    private static final int SLOW_FROM = 8;

    /** The best of a few is nearly as good as the best of all, and finding a server's load means counting its leases. */
    private static final int MOST_COMPARED = 3;

    private ServerChoice() {}

    /** The caller must then make the call, since it may be a trial. Null if no server is usable. */
    static <K, C> @Nullable Server<K, C> choose(List<Server<K, C>> servers, Policy policy) {
        return weighsLatency(policy) && !servers.isEmpty() ? leastLoaded(servers, policy) : firstUsable(servers);
    }

    static boolean weighsLatency(Policy policy) {
        return policy == Policy.LEAST_LOADED || policy == Policy.STICKY;
    }

    /** The usable servers that are not far slower than the quickest. */
    public static <K, C> List<Server<K, C>> responsive(List<Server<K, C>> servers) {
        long quickest = quickest(servers);
        return servers.stream().filter(it -> isResponsive(it, quickest)).toList();
    }

    static boolean isResponsive(Server<?, ?> server, long quickest) {
        return server.checkUsable() && !isSlow(server, quickest);
    }

    /** Whether a server is so much slower than the quickest that waiting for that one is usually better. */
    static boolean isSlow(Server<?, ?> server, long quickest) {
        return slowness(server, quickest) >= SLOW_FROM;
    }

    /** The least latency of the usable servers. */
    static <K, C> long quickest(List<Server<K, C>> servers) {
        long quickest = Long.MAX_VALUE;
        for (Server<K, C> server : servers) {
            if (server.latency != 0 && server.isUsable()) {
                quickest = Math.min(quickest, server.latency);
            }
        }
        return Math.max(NOISE_NANOS, quickest);
    }

    private static <K, C> @Nullable Server<K, C> firstUsable(List<Server<K, C>> servers) {
        for (int i = 0; i < servers.size(); i++) {
            Server<K, C> server = servers.get(i);
            if (server.checkUsable()) {
                return server;
            }
        }
        return null;
    }

    /** The server with the least load, weighted by latency. Equals take turns. */
    private static <K, C> @Nullable Server<K, C> leastLoaded(List<Server<K, C>> servers, Policy policy) {
        Server<K, C> first = servers.get(0);
        int due = first.turn;
        int turn = due < servers.size() ? due : 0;
        Server<K, C> last = servers.get((turn == 0 ? servers.size() : turn) - 1);
        if (policy == Policy.STICKY && last.isAwake() && last.hasRoom(servers)) {
            return last;
        }
        Server<K, C> next = servers.get(turn);
        // No server can cost less than an idle one of weight 1.
        if (weight(next, NOISE_NANOS) == 1 && next.isUsable() && next.state.load() == 0) {
            next.endTrials();
            first.turn = turn + 1;
            return next;
        }
        return cheapest(servers, turn);
    }

    private static <K, C> @Nullable Server<K, C> cheapest(List<Server<K, C>> servers, int turn) {
        long quickest = quickest(servers);
        int best = -1;
        double leastCost = Double.MAX_VALUE;
        for (int step = 0, compared = 0; step < servers.size() && compared < MOST_COMPARED; step++) {
            int index = (turn + step) % servers.size();
            Server<K, C> server = servers.get(index);
            if (!server.checkUsable()) {
                continue;
            }
            double weight = weight(server, quickest);
            if (weight == 1) {
                server.endTrials();
                compared++;
            } else if (server.claimTrial()) {
                return server;
            }
            double cost = (server.state.load() + 1) * weight;
            if (cost < leastCost) {
                leastCost = cost;
                best = index;
            }
        }
        if (best < 0) {
            return null;
        }
        servers.get(0).turn = best + 1;
        return servers.get(best);
    }

    /** A server that fails at once is never busy, and must not attract the load for that. */
    private static double weight(Server<?, ?> server, long quickest) {
        return server.failedLastCall() ? SLOW_FROM * slowness(server, quickest) : slowness(server, quickest);
    }

    /** How many times slower than the quickest a server is. One of unknown latency counts as its equal. */
    private static double slowness(Server<?, ?> server, long quickest) {
        long latency = server.latency;
        return latency / EQUAL_WITHIN <= quickest ? 1 : (double) latency / quickest;
    }
}
