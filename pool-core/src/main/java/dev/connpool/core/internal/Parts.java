package dev.connpool.core.internal;

import dev.connpool.core.ConnectionFactory;

/** What {@link ConnectionSet} and {@link Supply} both work with. */
record Parts<C>(
        EventScope scope,
        ConnectionFactory<C> factory,
        FactoryRunner runner,
        EventQueue events,
        SlotTable<C> table,
        WaitQueue<C> queue,
        Backoff backoff) {}
