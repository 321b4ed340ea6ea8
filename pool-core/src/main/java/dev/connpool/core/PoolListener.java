package dev.connpool.core;

import java.time.Duration;

/**
 * Hears what pools do. Calls come from borrowers' threads and the pool's own, so they must be quick and thread-safe. An
 * exception is logged and harms nothing. A borrow that does not wait calls no listener.
 *
 * <p>Users implement this. Every method has a default.
 */
public interface PoolListener {

    /** The listener now hears this pool: it was there when the listener was added, or has just been created. */
    default void attached(ConnectionPool<?> pool) {}

    /** The pool has closed, or its keyed pool has forgotten the server. */
    default void detached(ConnectionPool<?> pool) {}

    /** A connection was opened. */
    default void opened(ConnectionPool<?> pool, Duration took) {}

    /** A connection was closed. */
    default void closed(ConnectionPool<?> pool, CloseReason reason) {}

    /** A borrower got a connection after waiting. */
    default void waited(ConnectionPool<?> pool, Duration took) {}

    /** A lease was held this long. Only a sample is reported: a few leases a second for each connection. */
    default void used(ConnectionPool<?> pool, Duration took) {}

    /** A borrower got a {@link PoolTimeoutException}. */
    default void timedOut(ConnectionPool<?> pool) {}

    /** A lease has been held for {@code leak-threshold}, or was {@linkplain Lease#reportLeak reported}. */
    default void leaked(ConnectionPool<?> pool, HeldLease lease) {}
}
