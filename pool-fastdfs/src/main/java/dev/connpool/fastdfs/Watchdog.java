package dev.connpool.fastdfs;

import dev.connpool.core.ServerAddress;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Enforces the timeouts of reads and writes, and notices a frozen server long before they expire. */
final class Watchdog {
    private static final Duration LONGEST_PERIOD = Duration.ofMillis(250);
    private static final Duration STALL = Duration.ofSeconds(1);

    private final Duration connectTimeout;
    private final Duration networkTimeout;
    private final Duration hurriedTimeout;
    private final Set<Wire> wires = ConcurrentHashMap.newKeySet();
    private final Set<ServerAddress> stalled = ConcurrentHashMap.newKeySet();

    Watchdog(Duration connectTimeout, Duration networkTimeout) {
        this.connectTimeout = connectTimeout;
        this.networkTimeout = networkTimeout;
        this.hurriedTimeout = shorter(connectTimeout, networkTimeout);
    }

    /** How often {@link #check} must run. */
    Duration period() {
        return shorter(LONGEST_PERIOD, hurriedTimeout.dividedBy(4));
    }

    int connectTimeoutMillis() {
        return (int) connectTimeout.toMillis();
    }

    void watch(Wire wire) {
        wires.add(wire);
    }

    void forget(Wire wire) {
        wires.remove(wire);
    }

    /** Whether the server has kept a connection waiting, and has answered none since. */
    boolean isStalled(ServerAddress server) {
        return !stalled.isEmpty() && stalled.contains(server);
    }

    void answered(ServerAddress server) {
        if (!stalled.isEmpty()) {
            stalled.remove(server);
        }
    }

    void check() {
        for (Wire wire : wires) {
            Duration limit = wire.isHurried() ? hurriedTimeout : networkTimeout;
            long blocked = wire.blockedNanos();
            if (blocked > period().toNanos()) {
                wire.abortIfRefused();
            }
            if (blocked > shorter(STALL, limit).toNanos()) {
                stalled.add(wire.address());
            }
            if (blocked > limit.toNanos()) {
                String setting = limit.equals(networkTimeout) ? "network-timeout" : "connect-timeout";
                wire.timeOut(setting + " (" + limit.toMillis() + " ms)");
            }
        }
    }

    private static Duration shorter(Duration a, Duration b) {
        return a.compareTo(b) < 0 ? a : b;
    }
}
