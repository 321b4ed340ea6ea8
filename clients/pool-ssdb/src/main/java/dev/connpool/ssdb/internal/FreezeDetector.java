package dev.connpool.ssdb.internal;

import dev.connpool.client.Watchdog;
import dev.connpool.core.BalancedPool;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.ssdb.internal.protocol.SsdbConnection;
import dev.connpool.ssdb.internal.protocol.SsdbConnectionFactory;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Tells a frozen master from a slow command, so that writes need not wait {@code network-timeout} to fail over. SSDB greets a
 * new connection on its main thread, however busy its workers are. So a master that keeps a call waiting, and then does not
 * greet within {@code connect-timeout}, is frozen or cut off.
 */
final class FreezeDetector {
    private final BalancedPool<ServerAddress, SsdbConnection> masters;
    private final Function<ServerAddress, SsdbConnectionFactory> factories;
    private final Scheduler scheduler;
    private final Watchdog watchdog;
    private final Set<ServerAddress> probing = ConcurrentHashMap.newKeySet();

    FreezeDetector(
            BalancedPool<ServerAddress, SsdbConnection> masters,
            Function<ServerAddress, SsdbConnectionFactory> factories,
            Scheduler scheduler,
            Watchdog watchdog) {
        this.masters = masters;
        this.factories = factories;
        this.scheduler = scheduler;
        this.watchdog = watchdog;
    }

    /** Hears of a server that keeps a connection waiting. */
    void suspect(ServerAddress server) {
        if (masters.servers().contains(server) && !probing.contains(server) && masters.isUsable(server)) {
            scheduler.execute(() -> probe(server));
        }
    }

    private void probe(ServerAddress server) {
        if (!probing.add(server)) {
            return;
        }
        try {
            factories.apply(server).open().close();
        } catch (IOException e) {
            // With nowhere else to go, its calls do better to wait.
            if (e.getCause() instanceof SocketTimeoutException
                    && masters.servers().stream().anyMatch(other -> !other.equals(server) && masters.isUsable(other))) {
                masters.eject(server);
                watchdog.timeOut(server);
            }
        } finally {
            probing.remove(server);
        }
    }
}
