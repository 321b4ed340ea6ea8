package dev.connpool.redis.internal;

import dev.connpool.client.PipelinedCall;
import dev.connpool.client.Pipeliner;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.args.Rawable;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** Runs commands that leave no state, several on one connection when calls outnumber connections. */
final class SharedCommands {
    /** About what the protocol adds to each argument. */
    private static final int FRAMING_BYTES = 8;

    private final RedisPools pools;
    private final Pipeliner<TrackedConnection, Call> pipeliner;
    private final Duration timeout;

    /** Jedis has copied the caller's arrays into the arguments. */
    private static final class Call extends PipelinedCall {
        final CommandArguments command;

        @Nullable
        Object reply;

        Call(CommandArguments command, CommandKind kind) {
            super(kind == CommandKind.SOLITARY ? ALONE : size(command), kind == CommandKind.READ);
            this.command = command;
        }
    }

    SharedCommands(RedisPools pools, int timeoutMillis, boolean autoPipelining) {
        this.pools = pools;
        this.pipeliner = new Pipeliner<>(pools.main(), SharedCommands::exchange, pools.scheduler(), autoPipelining);
        this.timeout = Duration.ofMillis(timeoutMillis);
    }

    /** The raw reply. */
    @Nullable
    Object run(CommandArguments command, CommandKind kind) {
        Call call = new Call(command, kind);
        try {
            pipeliner.run(call, pools.settings().maxWait(), timeout);
        } catch (PoolException notSent) {
            throw pools.notLent(pools.main(), notSent);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            // A whole batch may share the cause, so each caller gets an exception of its own.
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw new JedisConnectionException(cause.getMessage(), cause);
        }
        if (call.reply instanceof JedisDataException errorReply) {
            errorReply.fillInStackTrace(); // It may have been read on another thread.
            throw errorReply;
        }
        return call.reply;
    }

    /** Keeps a command on a leased connection from overtaking a write that this thread has given up waiting for. */
    void awaitAbandonedWrite() {
        try {
            pipeliner.awaitAbandonedWrite();
        } catch (PoolException notSent) {
            throw pools.notLent(pools.main(), notSent);
        }
    }

    private static void exchange(Lease<TrackedConnection> lease, List<Call> batch) {
        TrackedConnection connection = lease.get();
        for (Call call : batch) {
            connection.sendCommand(call.command);
        }
        connection.flushOutput();
        for (Call call : batch) {
            try {
                call.reply = connection.readProtocolWithCheckingBroken();
            } catch (JedisDataException errorReply) {
                call.reply = errorReply;
            }
            call.complete();
        }
    }

    private static long size(CommandArguments command) {
        long bytes = 0;
        for (Rawable word : command) {
            bytes += word.getRaw().length + FRAMING_BYTES;
        }
        return bytes;
    }
}
