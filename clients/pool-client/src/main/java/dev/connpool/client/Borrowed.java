package dev.connpool.client;

import dev.connpool.core.Lease;

/**
 * A borrowed connection. Closing this returns the connection if it is {@linkplain ClientConnection#isReusable reusable},
 * and discards it otherwise. Close it once.
 *
 * @param <C> the connection type
 */
public final class Borrowed<C extends ClientConnection> implements AutoCloseable {
    private final Lease<C> lease;
    private final C connection;

    /** Takes over the lease. */
    public Borrowed(Lease<C> lease) {
        this.lease = lease;
        this.connection = lease.get();
    }

    /** The connection. */
    public C connection() {
        return connection;
    }

    /** As {@link Lease#reportLeak}. */
    public void reportLeak() {
        lease.reportLeak();
    }

    @Override
    public void close() {
        if (connection.isReusable()) {
            connection.socket().useShortTimeout(false);
            lease.close();
        } else {
            lease.discard();
        }
    }
}
