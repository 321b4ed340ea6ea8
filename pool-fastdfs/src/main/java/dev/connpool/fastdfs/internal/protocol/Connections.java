package dev.connpool.fastdfs.internal.protocol;

import dev.connpool.client.ClientOptions;
import dev.connpool.client.Watchdog;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.KeyedPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.internal.routing.ReadPlan;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The pools of all trackers and storages. */
public final class Connections {
    /** After one lost connection the pool checks the others, so a further try is on a connection known to be good. */
    public static final int TRIES_ON_ONE_SERVER = 3;

    public final KeyedPool<ServerAddress, FastDfsConnection> pools;
    /** The client's clock and threads, which close with the pools. */
    public final Scheduler scheduler;

    private final Watchdog watchdog;

    public Connections(ClientOptions options, List<ServerAddress> trackers) {
        this.scheduler = options.claimScheduler();
        this.watchdog = new Watchdog(options, scheduler);
        this.pools = KeyedPool.create(
                options.name(),
                address -> new Factory(address, trackers.contains(address), watchdog),
                options.pool(),
                scheduler);
    }

    /** False for a server that is down or seems frozen. Such a server is tried only when no other is left. */
    public boolean isHealthy(ServerAddress server) {
        return !watchdog.isStalled(server) && pools.isAvailable(server);
    }

    public Duration networkTimeout() {
        return watchdog.networkTimeout();
    }

    public Borrowed borrow(ServerAddress server) throws Unreachable {
        try {
            Lease<FastDfsConnection> lease = pools.acquire(server);
            return new Borrowed(lease, lease.get());
        } catch (PoolException e) {
            throw unreachable(server, e);
        }
    }

    /** A failed borrow as a reason to try another server. It throws one that is not the server's fault as it is. */
    public Unreachable unreachable(ServerAddress server, PoolException failure) {
        if (failure instanceof PoolUnavailableException
                || (failure instanceof PoolTimeoutException && !isHealthy(server))) {
            return new Unreachable(failure);
        }
        throw failure;
    }

    /** Runs an exchange that is safe to repeat, again if its connection turns out to be stale. */
    public <T extends @Nullable Object> T repeating(ServerAddress server, Exchange<T> exchange) throws IOException {
        for (int tries = 1; ; tries++) {
            try (Borrowed borrowed = borrow(server)) {
                return exchange.run(borrowed.connection());
            } catch (IOException e) {
                if (!isLost(e) || tries == TRIES_ON_ONE_SERVER) {
                    throw e;
                }
            }
        }
    }

    /** Whether just this connection ended, so that another to the same server may work. */
    public static boolean isLost(IOException failure) {
        return !(failure instanceof ErrorStatusException
                || failure instanceof Unreachable
                || failure instanceof Verifier.Mismatch
                || failure instanceof ReadPlan.StaleCopy
                || failure instanceof SocketTimeoutException
                || failure instanceof ProtocolException
                || Thread.currentThread().isInterrupted());
    }

    public interface Exchange<T extends @Nullable Object> {
        T run(FastDfsConnection connection) throws IOException;
    }

    /** Only the framing decides whether the connection goes back to the pool. */
    public record Borrowed(Lease<FastDfsConnection> lease, FastDfsConnection connection) implements AutoCloseable {
        @Override
        public void close() {
            if (connection.isReusable()) {
                connection.useNormalTimeout();
                lease.close();
            } else {
                lease.discard();
            }
        }
    }

    /** No connection to the server can be had, so nothing was sent. */
    public static final class Unreachable extends IOException {
        Unreachable(PoolException cause) {
            super(OperationContext.describe(Objects.requireNonNullElse(cause.getCause(), cause)), cause);
        }
    }

    private record Factory(ServerAddress address, boolean isTracker, Watchdog watchdog)
            implements ConnectionFactory<FastDfsConnection> {
        @Override
        public FastDfsConnection open() throws IOException {
            try {
                return FastDfsConnection.open(address, watchdog);
            } catch (IOException e) {
                String server = isTracker
                        ? "tracker " + address + " (setting: trackers)"
                        : "storage " + address + ", which a tracker named";
                throw new IOException("cannot reach the FastDFS " + server + ": " + e, e);
            }
        }

        @Override
        public boolean isAlive(FastDfsConnection connection) throws IOException {
            connection.useShortTimeout().ping();
            return true;
        }

        @Override
        public String server() {
            return address.toString();
        }
    }
}
