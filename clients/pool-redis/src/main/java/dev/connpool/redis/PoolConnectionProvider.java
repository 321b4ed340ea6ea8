package dev.connpool.redis;

import dev.connpool.client.PipelinedCall;
import dev.connpool.client.Pipeliner;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.args.Rawable;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.executors.CommandExecutor;
import redis.clients.jedis.providers.ConnectionProvider;

/**
 * Gives Jedis its connections from the pools, which stay their creator's to close. A command that leaves no state needs none
 * of its own, and goes through the pipeliner.
 */
final class PoolConnectionProvider implements ConnectionProvider, CommandExecutor {
    /** Socket buffers take this much even from a server that does not read. */
    private static final int BUFFERED_BYTES = 32 << 10;

    private final ConnectionPool<TrackedConnection> main;
    private final ConnectionPool<TrackedConnection> blocking;
    final RedisConnections connections;
    private final Scheduler scheduler;
    private final Pipeliner<TrackedConnection, Call> pipeliner;
    private final Duration timeout;

    /** The second pool is suspended until it is needed, since a running pool opens connections to watch its server. */
    volatile boolean startsBlockingPool;

    /** For the connections that have no socket of their own. Jedis casts it to this class to tell their address. */
    final DefaultJedisSocketFactory noSocket = new DefaultJedisSocketFactory() {
        @Override
        public HostAndPort getHostAndPort() {
            ServerAddress address = connections.address();
            return new HostAndPort(address.host(), address.port());
        }

        @Override
        public String toString() {
            return main.toString();
        }
    };

    /** Jedis has copied the caller's arrays into the arguments. */
    private static final class Call extends PipelinedCall {
        final CommandArguments command;
        final long size;

        @Nullable
        Object reply;

        Call(CommandArguments command, long size, CommandKind kind) {
            super(kind == CommandKind.SOLITARY ? ALONE : size, kind == CommandKind.READ);
            this.command = command;
            this.size = size;
        }
    }

    PoolConnectionProvider(
            ConnectionPool<TrackedConnection> main,
            ConnectionPool<TrackedConnection> blocking,
            RedisConnections connections,
            Scheduler scheduler,
            boolean pipelining) {
        this.main = main;
        this.blocking = blocking;
        this.connections = connections;
        this.scheduler = scheduler;
        this.pipeliner = new Pipeliner<>(main, this::exchange, scheduler, pipelining);
        this.timeout = Duration.ofMillis(connections.config.getSocketTimeoutMillis());
    }

    /** For a pipeline, a transaction or a subscription. */
    @Override
    public Connection getConnection() {
        return new LeasedConnection(this).pin();
    }

    /** For one command. */
    @Override
    public Connection getConnection(CommandArguments arguments) {
        return new LeasedConnection(this);
    }

    /** As Jedis's own executor, but the usual command is spared a {@link Connection}, which is costly to make. */
    @Override
    public <T> T executeCommand(CommandObject<T> command) {
        CommandKind kind = CommandKind.of(command.getArguments());
        if (needsNoLease(command, kind)) {
            return run(command, kind);
        }
        try (Connection connection = new LeasedConnection(this)) {
            return connection.executeCommand(command);
        }
    }

    /** A command's hooks must run on the connection that then sends it. */
    static boolean needsNoLease(CommandObject<?> command, CommandKind kind) {
        return kind.isStateless() && !JedisVersions.hasHooks(command);
    }

    /** Scan iterations never close what they find here, so it must not be pinned. */
    @Override
    public Map<?, ?> getConnectionMap() {
        return Map.of(main.server(), new LeasedConnection(this));
    }

    @Override
    public Map<?, ?> getPrimaryNodesConnectionMap() {
        return getConnectionMap();
    }

    @Override
    public void close() {}

    Lease<TrackedConnection> borrow(boolean toBlock) {
        if (toBlock && startsBlockingPool) {
            startsBlockingPool = false;
            CompletableFuture<Void> unused = blocking.resume();
        }
        ConnectionPool<TrackedConnection> pool = toBlock ? blocking : main;
        try {
            return pool.acquire();
        } catch (PoolException failure) {
            throw notLent(pool, failure);
        }
    }

    /** What Jedis's users catch, and what Spring translates to RedisConnectionFailureException. */
    private JedisConnectionException notLent(ConnectionPool<?> pool, PoolException failure) {
        if (failure instanceof PoolUnavailableException) {
            // Redis locks no account, so a refused login can be tried again soon: the password may have changed.
            pool.probe();
        }
        boolean full = pool.equals(blocking) && failure instanceof PoolTimeoutException;
        String advice = full ? " (the size of this pool is set by max-blocking)" : "";
        return new JedisConnectionException(failure.getMessage() + advice, failure);
    }

    <T> T run(CommandObject<T> command, CommandKind kind) {
        return command.getBuilder().build(run(command.getArguments(), kind));
    }

    /** Runs a stateless command, and returns its raw reply. A read whose connection is lost is sent once more. */
    @Nullable
    Object run(CommandArguments command, CommandKind kind) {
        return run(command, kind, main.settings().maxWait(), kind == CommandKind.READ);
    }

    private @Nullable Object run(CommandArguments command, CommandKind kind, Duration maxWait, boolean mayRepeat) {
        Call call = new Call(command, size(command), kind);
        try {
            pipeliner.run(call, maxWait, timeout);
        } catch (PoolException notSent) {
            throw notLent(main, notSent);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            Throwable cause = e.getCause() == null ? e : e.getCause();
            Duration left = maxWait.minusNanos(scheduler.nanoTime() - call.startedAt());
            if (mayRepeat && isLoss(cause) && left.compareTo(Duration.ZERO) > 0) {
                return run(command, kind, left, false);
            }
            // A whole batch may share the cause, so each caller gets an exception of its own.
            throw new JedisConnectionException(cause.getMessage(), cause);
        }
        if (call.reply instanceof JedisDataException errorReply) {
            errorReply.fillInStackTrace(); // It may have been read on another thread.
            throw errorReply;
        }
        return call.reply;
    }

    /** Not a timeout, nor an interrupt, which closes a virtual thread's socket. */
    private static boolean isLoss(Throwable failure) {
        return failure instanceof JedisConnectionException
                && !(failure.getCause() instanceof SocketTimeoutException)
                && !Thread.currentThread().isInterrupted();
    }

    /** Keeps a command on a leased connection from overtaking a write that this thread has given up waiting for. */
    void awaitAbandonedWrite() {
        try {
            pipeliner.awaitAbandonedWrite();
        } catch (PoolException notSent) {
            throw notLent(main, notSent);
        }
    }

    private void exchange(Lease<TrackedConnection> lease, List<Call> batch) throws IOException {
        TrackedConnection connection = lease.get();
        send(connection, batch);
        for (Call call : batch) {
            call.replyIsNext();
            try {
                call.reply = connection.readProtocolWithCheckingBroken();
            } catch (JedisDataException errorReply) {
                call.reply = errorReply;
            }
            call.complete();
        }
    }

    /** Jedis's writes never time out. So the socket is closed unless it takes a full batch's bytes within each timeout. */
    private void send(TrackedConnection connection, List<Call> batch) throws IOException {
        long bytes = batch.stream().mapToLong(call -> call.size).sum();
        long limit = timeout.toNanos() * (1 + bytes / Pipeliner.MAX_BATCH_BYTES);
        boolean timed = bytes > BUFFERED_BYTES && limit > 0;
        Scheduler.Timer timer = timed ? scheduler.schedule(connection.socket::abort, limit) : () -> {};
        try {
            batch.forEach(call -> connection.sendCommand(call.command));
            connection.flushOutput();
        } catch (JedisConnectionException e) {
            if (timed && scheduler.nanoTime() - batch.get(0).sentAt() >= limit) {
                throw new SocketTimeoutException("the server did not read the command in time");
            }
            throw e;
        } finally {
            timer.cancel();
        }
    }

    private static long size(CommandArguments command) {
        long bytes = 0;
        for (Rawable word : command) {
            bytes += word.getRaw().length + 8; // About what the protocol adds to each argument.
        }
        return bytes;
    }
}
