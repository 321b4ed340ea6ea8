package dev.connpool.core.internal;

import dev.connpool.core.PoolSettings;

/** What the parts of a {@link PoolState} may ask of it. They have no lock of their own, and run inside its events. */
interface EventScope {

    /** When the present event began. */
    long now();

    PoolSettings settings();

    /** Runs a quick step once the lock is released. The step must be safe to repeat. */
    void afterUnlock(Runnable step);

    /** Begins a new event, for a factory call that reports back from its worker. */
    void update(Runnable event);
}
