package dev.connpool.fastdfs.internal.protocol;

import dev.connpool.core.ServerAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Enforces the timeouts of reads and writes, and notices a frozen server long before they expire. */
public final class Watchdog {
    private static final Duration LONGEST_PERIOD = Duration.ofMillis(250);
    private static final Duration STALL = Duration.ofSeconds(1);
    /** A server that is avoided gets no chance to answer, so the mark must also wear off. */
    private static final Duration STALL_REMEMBERED = Duration.ofSeconds(5);

    private final Duration connectTimeout;
    private final Duration networkTimeout;
    private final Duration shortTimeout;
    private final Set<TimedSocket> sockets = ConcurrentHashMap.newKeySet();
    /** When each was last seen keeping a connection waiting. */
    private final Map<ServerAddress, Long> stalled = new ConcurrentHashMap<>();

    public Watchdog(Duration connectTimeout, Duration networkTimeout) {
        this.connectTimeout = connectTimeout;
        this.networkTimeout = networkTimeout;
        this.shortTimeout = shorter(connectTimeout, networkTimeout);
    }

    /** How often {@link #check} must run. */
    public Duration period() {
        return shorter(LONGEST_PERIOD, shortTimeout.dividedBy(4));
    }

    public Duration networkTimeout() {
        return networkTimeout;
    }

    int connectTimeoutMillis() {
        return (int) connectTimeout.toMillis();
    }

    void watch(TimedSocket socket) {
        sockets.add(socket);
    }

    void forget(TimedSocket socket) {
        sockets.remove(socket);
    }

    /** Whether the server has kept a connection waiting, and has answered none since. */
    boolean isStalled(ServerAddress server) {
        return !stalled.isEmpty() && stalled.containsKey(server);
    }

    void answered(ServerAddress server) {
        if (!stalled.isEmpty()) {
            stalled.remove(server);
        }
    }

    public void check() {
        long now = System.nanoTime();
        stalled.values().removeIf(seen -> now - seen > STALL_REMEMBERED.toNanos());
        for (TimedSocket socket : sockets) {
            Duration limit = socket.hasShortTimeout() ? shortTimeout : networkTimeout;
            long blocked = socket.blockedNanos();
            if (blocked > period().toNanos()) {
                socket.abortIfRefused();
            }
            if (blocked > shorter(STALL, limit).toNanos()) {
                stalled.put(socket.address(), now);
            }
            if (blocked > limit.toNanos()) {
                String setting = limit.equals(networkTimeout) ? "network-timeout" : "connect-timeout";
                socket.timeOut(setting + " (" + limit.toMillis() + " ms)");
            }
        }
    }

    private static Duration shorter(Duration a, Duration b) {
        return a.compareTo(b) < 0 ? a : b;
    }
}
