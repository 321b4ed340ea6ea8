package dev.connpool.fastdfs.internal.protocol;

import dev.connpool.client.Attempts;
import dev.connpool.client.ClientOptions;
import dev.connpool.client.Deadline;
import dev.connpool.client.Exchange;
import dev.connpool.client.Watchdog;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.KeyedPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The pools of all trackers and storages. */
public final class Connections {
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

    /** False for a server that is down or stalled. Such a server is tried only when no other is left. */
    public boolean isHealthy(ServerAddress server) {
        return !watchdog.isStalled(server) && pools.isAvailable(server);
    }

    public Duration networkTimeout() {
        return watchdog.networkTimeout();
    }

    /** The attempts of a call share one {@code max-wait}. Each has a {@code network-timeout} of its own. */
    public Deadline newDeadline() {
        return new Deadline(scheduler, pools.settings().maxWait());
    }

    public Lease<FastDfsConnection> acquire(ServerAddress server, Duration maxWait) throws Unreachable {
        try {
            return pools.acquire(server, maxWait);
        } catch (PoolException e) {
            throw unreachable(server, e);
        }
    }

    /** A connection that is ready at once, if there is one. */
    @Nullable
    public Lease<FastDfsConnection> tryAcquireIdle(ServerAddress server) {
        return pools.find(server).flatMap(ConnectionPool::tryAcquireIdle).orElse(null);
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
    public <T extends @Nullable Object> T runIdempotent(ServerAddress server, Exchange<FastDfsConnection, T> exchange)
            throws IOException {
        return new OneServer(server, true).run(exchange);
    }

    /** Attempts on one server for work that is optional, and so fails if every connection is in use. */
    public Attempts<FastDfsConnection, IOException> attemptsWithoutWaiting(ServerAddress server) {
        return new OneServer(server, false);
    }

    private final class OneServer extends Attempts<FastDfsConnection, IOException> {
        private final ServerAddress server;
        private final boolean waits;
        private int offered;

        OneServer(ServerAddress server, boolean waits) {
            super(newDeadline());
            this.server = server;
            this.waits = waits;
        }

        @Override
        protected boolean nextServer() {
            return ++offered == 1;
        }

        @Override
        protected Lease<FastDfsConnection> acquire(Duration maxWait) throws IOException {
            if (waits) {
                return Connections.this.acquire(server, maxWait);
            }
            try {
                return pools.tryAcquire(server).orElseThrow(() -> new IOException("every connection is in use"));
            } catch (PoolException e) {
                throw new Unreachable(e);
            }
        }

        @Override
        protected IOException finalException(@Nullable IOException last, boolean outcomeUnknown) {
            return Objects.requireNonNull(last);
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
