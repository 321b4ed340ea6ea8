package dev.connpool.redis.internal;

import dev.connpool.core.Lease;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Connection;
import redis.clients.jedis.JedisSocketFactory;

/**
 * What Jedis holds for one borrow. It has no socket of its own and reaches the pooled one through the lease, so a late
 * call or a second close cannot touch the next borrower's connection.
 */
final class LeasedConnection extends Connection {
    private final Lease<TrackedConnection> lease;

    LeasedConnection(Lease<TrackedConnection> lease, JedisSocketFactory noSocket) {
        super(noSocket);
        this.lease = lease;
        this.protocol = lease.get().getRedisProtocol();
    }

    @Override
    public void close() {
        if (isBroken()) {
            lease.discard();
        } else {
            lease.close();
        }
    }

    @Override
    public void connect() {
        lease.get().connect();
    }

    @Override
    public void disconnect() {
        lease.discard();
    }

    @Override
    public void forceDisconnect() {
        lease.discard();
    }

    @Override
    public <T> T executeCommand(CommandObject<T> command) {
        return lease.get().executeCommand(command);
    }

    @Override
    public void sendCommand(CommandArguments arguments) {
        lease.get().sendCommand(arguments);
    }

    @Override
    protected void flush() {
        lease.get().flushOutput();
    }

    @Override
    protected Object readProtocolWithCheckingBroken() {
        return lease.get().readProtocolWithCheckingBroken();
    }

    @Override
    public boolean isConnected() {
        try {
            return lease.get().isConnected();
        } catch (IllegalStateException leaseEnded) {
            return false;
        }
    }

    @Override
    public boolean isBroken() {
        try {
            return lease.get().isBroken();
        } catch (IllegalStateException leaseEnded) {
            return true;
        }
    }

    @Override
    public void setBroken() {
        lease.get().setBroken();
    }

    @Override
    public int getSoTimeout() {
        return lease.get().getSoTimeout();
    }

    @Override
    public void setSoTimeout(int millis) {
        lease.get().setSoTimeout(millis);
    }

    @Override
    public void setTimeoutInfinite() {
        // Jedis does this before a subscription or a blocking command, either of which may rightly last for days.
        lease.expectLongUse();
        lease.get().setTimeoutInfinite();
    }

    @Override
    public void rollbackTimeout() {
        lease.get().rollbackTimeout();
    }
}
