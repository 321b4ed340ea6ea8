package dev.connpool.redis;

import dev.connpool.core.Lease;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol;

/**
 * What Jedis holds in place of a connection. It has no socket of its own and reaches a pooled one through a lease, so a late
 * call or a second close cannot touch the next borrower's connection.
 *
 * <p>A pinned one has a lease until it is closed. Any other has one only while there is state or an unread reply, and its
 * stateless commands are pipelined with those of other threads.
 */
final class LeasedConnection extends Connection {
    private final PoolConnectionProvider provider;

    /** A subscriber's other threads use it too. */
    private volatile @Nullable Lease<TrackedConnection> lease;

    private boolean pinned;
    private boolean fromBlockingPool;
    private boolean closed;

    /** Whether the caller may know the connection's id, for CLIENT UNBLOCK, so that it must block on this very one. */
    private boolean identified;

    LeasedConnection(PoolConnectionProvider provider) {
        super(provider.noSocket);
        this.provider = provider;
        this.protocol = provider.connections.config.getRedisProtocol();
        super.setSoTimeout(provider.connections.config.getSocketTimeoutMillis());
    }

    /** Borrows now, and keeps the lease until the close. */
    LeasedConnection pin() {
        held();
        pinned = true;
        return this;
    }

    @Override
    public @Nullable Object executeCommand(CommandArguments command) {
        CommandKind kind = CommandKind.of(command);
        return lease == null && kind.isStateless() ? provider.run(command, kind) : super.executeCommand(command);
    }

    @Override
    public <T> T executeCommand(CommandObject<T> command) {
        CommandKind kind = CommandKind.of(command.getArguments());
        boolean stateless = lease == null;
        if (stateless && PoolConnectionProvider.needsNoLease(command, kind)) {
            return provider.run(command, kind);
        }
        try {
            return connectionFor(command.getArguments(), kind).executeCommand(command);
        } finally {
            release(stateless);
        }
    }

    @Override
    public void sendCommand(CommandArguments command) {
        CommandKind kind = CommandKind.of(command);
        TrackedConnection connection = lease instanceof MovingSubscription ? null : connectionFor(command, kind);
        if (lease instanceof MovingSubscription subscription) {
            subscription.send(command);
        } else if (connection != null) {
            // Jedis keeps track only of the fieldsets that executeCommand defines.
            connection.altered |= kind == CommandKind.FIELDSET
                    && CommandKind.subcommand(command).equals("PREPARE");
            connection.sendCommand(command);
        }
    }

    @Override
    protected void flush() {
        Lease<TrackedConnection> held = lease;
        if (held != null && !(held instanceof MovingSubscription)) {
            held.get().flushOutput();
        }
    }

    /** Leaves the whole wait to the connection, which on a virtual thread then changes threads only once. */
    @Override
    public List<Object> getMany(int count) {
        if (lease == null || lease instanceof MovingSubscription) {
            return super.getMany(count);
        }
        try {
            return held().get().getMany(count);
        } finally {
            release(false);
        }
    }

    @Override
    protected @Nullable Object readProtocolWithCheckingBroken() {
        if (lease instanceof MovingSubscription subscription) {
            return subscription.read();
        }
        try {
            return held().get().readProtocolWithCheckingBroken();
        } finally {
            release(false);
        }
    }

    private TrackedConnection connectionFor(CommandArguments command, CommandKind kind) {
        provider.awaitAbandonedWrite();
        if (kind.isOpenEnded() || (kind == CommandKind.AWAITS_WRITES && lease == null)) {
            prepareToBlock();
        }
        TrackedConnection connection = held().get();
        identified |= kind == CommandKind.SOLITARY && CommandKind.name(command).equals("CLIENT");
        if (fromBlockingPool && connection.isClean()) {
            if (kind == CommandKind.AWAITS_WRITES) {
                // The caller's writes went on other connections. A message is replicated after them.
                connection.sendCommand(Protocol.Command.PUBLISH, "connpool:wait", "");
                connection.getOne();
            } else if (kind == CommandKind.STREAMING && provider.connections.sentinels != null) {
                lease = new MovingSubscription(provider, held());
            }
        }
        return connection;
    }

    /** Changes to the pool of blocking commands, unless the caller depends on the connection that it has. */
    private void prepareToBlock() {
        Lease<TrackedConnection> old = lease;
        if (old == null || (!fromBlockingPool && !identified && old.get().isInterchangeable())) {
            lease = provider.borrow(true);
            fromBlockingPool = true;
            if (old != null) {
                old.close();
            }
        } else if (!fromBlockingPool) {
            old.expectLongUse();
        }
    }

    private Lease<TrackedConnection> held() {
        Lease<TrackedConnection> held = lease;
        if (held == null) {
            held = provider.borrow(false);
            lease = held;
        }
        return held;
    }

    /**
     * Ends a lease that nothing depends on. A broken one is kept unless it had no state, so that the rest of a transaction
     * or pipeline fails too.
     */
    private void release(boolean evenIfBroken) {
        TrackedConnection connection = pinned ? null : current();
        if (connection != null
                && (connection.isInterchangeable()
                        || (evenIfBroken && (connection.isBroken() || !connection.isConnected())))) {
            endLease();
            lease = null;
            fromBlockingPool = false;
            identified = false;
            closed = false;
        }
    }

    private void endLease() {
        Lease<TrackedConnection> held = lease;
        if (held == null) {
            return;
        }
        if (!isBroken()) {
            held.close();
        } else if (Thread.currentThread().isInterrupted()) {
            held.replace(); // An interrupt closes a virtual thread's socket, which is no fault of the server.
        } else {
            held.discard();
        }
    }

    /** Null if there is no lease, or it has ended. */
    private @Nullable TrackedConnection current() {
        Lease<TrackedConnection> held = lease;
        try {
            return held == null ? null : held.get();
        } catch (IllegalStateException leaseEnded) {
            return null;
        }
    }

    /** Makes the coming close final if there is state, since later commands would run without it. */
    void pinIfLeased() {
        pinned |= lease != null;
    }

    /** One that has no lease can be used again: Spring Data closes a connection along with each of its cursors. */
    @Override
    public void close() {
        pinIfLeased();
        closed = true;
        endLease();
    }

    /** Only the pool opens connections. */
    @Override
    public void connect() {}

    @Override
    public void disconnect() {
        if (current() != null) {
            setBroken();
        }
        close();
    }

    @Override
    public void forceDisconnect() {
        disconnect();
    }

    @Override
    public boolean isConnected() {
        TrackedConnection connection = current();
        return connection != null ? connection.isConnected() : lease == null && !closed;
    }

    @Override
    public boolean isBroken() {
        TrackedConnection connection = current();
        return connection != null ? connection.isBroken() : lease != null;
    }

    @Override
    public void setBroken() {
        held().get().setBroken();
    }

    @Override
    public void setSoTimeout(int millis) {
        held().get().setSoTimeout(millis);
        super.setSoTimeout(millis);
        release(false);
    }

    /** Jedis does this before a subscription or a blocking command, either of which may rightly last for days. */
    @Override
    public void setTimeoutInfinite() {
        prepareToBlock();
        held().get().setSoTimeout(provider.connections.config.getBlockingSocketTimeoutMillis());
    }

    @Override
    public void rollbackTimeout() {
        TrackedConnection connection = current();
        if (connection != null && connection.isConnected()) {
            connection.setSoTimeout(getSoTimeout());
        }
        release(false);
    }
}
