package dev.connpool.core;

import dev.connpool.core.internal.SharedLimit;

/**
 * A limit on the connections of several pools together, such as {@code max-total} of a {@link KeyedPool}.
 *
 * <p>At the limit, a pool with waiters gets the room of other pools' idle connections. If there are none, pools give up
 * connections as they are returned, until the shares are even. With more pools than connections, they take turns.
 *
 * <p>Do not implement this.
 */
public interface ConnectionLimit {

    /** A limit of at least 1. {@link Integer#MAX_VALUE} is none. */
    static ConnectionLimit of(int maxTotal) {
        return new SharedLimit(maxTotal);
    }

    /** Changes the limit. Surplus connections close when idle, and are never taken from a borrower. */
    void resize(int maxTotal);
}
