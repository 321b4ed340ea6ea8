package dev.connpool.core;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe pool of connections to one server. Borrowers that have to wait are served in arrival order.
 *
 * @param <C> the connection type
 */
public interface ConnectionPool<C> extends PoolOwner {

    /**
     * Creates a pool and waits, for at most {@code open-timeout}, until its first {@code init-size} connections are open
     * or have failed.
     *
     * @throws PoolUnavailableException if {@code required} is set and the server cannot be reached
     */
    static <C> ConnectionPool<C> create(String name, ConnectionFactory<C> factory, PoolSettings settings) {
        return SlotPool.create(name, factory, settings, SharedScheduler.join());
    }

    /**
     * Borrows a connection, waiting for at most {@code max-wait}.
     *
     * @throws PoolTimeoutException if there is none in time, or too many are waiting
     * @throws PoolUnavailableException if the server cannot be reached
     * @throws PoolClosedException if the pool is closed
     * @throws PoolException if the thread is interrupted while it waits; its interrupt flag stays set
     */
    Lease<C> acquire();

    /**
     * As {@link #acquire()}, with another deadline. Zero never waits for another borrower, but still waits for a
     * connection to be opened or checked.
     */
    Lease<C> acquire(Duration maxWait);

    /** As {@code acquire(Duration.ZERO)}, but empty when every connection is lent. */
    Optional<Lease<C>> tryAcquire();

    /**
     * Borrows a connection for the length of a callback. If that throws, the exception passes through and {@link
     * ConnectionFactory#isBroken} decides whether the connection is discarded.
     */
    <R extends @Nullable Object, E extends Exception> R execute(ConnectionCallback<C, R, E> callback) throws E;

    /** The factory's name for the server, which may be empty. */
    String server();

    /** The counts at this moment. Reading them never waits for a connection. */
    PoolStats stats();
}
