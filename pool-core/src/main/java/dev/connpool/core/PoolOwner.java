package dev.connpool.core;

import java.time.Duration;
import java.util.List;

/** The controls shared by everything that holds pools: a pool itself, a keyed pool, a client. */
public interface PoolOwner extends AutoCloseable {

    /** The name used in messages and meter tags. */
    String name();

    /** The settings of each of its pools, including the last {@link #resize}. */
    PoolSettings settings();

    /** Its pools at this moment, one for each server. */
    List<ConnectionPool<?>> pools();

    /** Whether it is open and can reach what it needs, as last observed. It never blocks. */
    boolean isAvailable();

    /**
     * Changes {@code max-active}. Surplus connections close when idle, and are never taken from a borrower.
     *
     * @throws InvalidSettingException if the size is out of range
     */
    void resize(int maxActive);

    /** Closes the idle connections, and the lent ones on return: for a failover or rotated credentials. */
    void evictAll();

    /** Adds a listener, and tells it of each present pool through {@link PoolListener#attached}. */
    void addListener(PoolListener listener);

    /** Removes a listener, which is told nothing more. */
    void removeListener(PoolListener listener);

    /** Refuses new borrowers, waits up to the timeout for present ones, then closes every connection. */
    void close(Duration drainTimeout);

    /** Drains for at most {@code drain-timeout}. */
    @Override
    default void close() {
        close(settings().drainTimeout());
    }
}
