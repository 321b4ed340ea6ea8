package dev.connpool.core.internal;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.Scheduler;

/** What {@link ConnectionSet} and {@link Supply} both work with. */
record Parts<C>(
        EventScope scope,
        ConnectionFactory<C> factory,
        Scheduler scheduler,
        FactoryRunner runner,
        EventQueue events,
        SlotTable<C> table,
        WaitQueue<C> queue,
        Backoff backoff) {}
