package dev.connpool.core.internal;

import dev.connpool.core.Scheduler;

/**
 * Runs one pool's factory calls on a bounded number of workers. Each kind of call has its own bound, so that closes which
 * hang cannot hold up opens, and no bound is shared with another pool. An abandoned call keeps its worker until it
 * returns.
 */
final class FactoryRunner {
    /** Most threads for each kind of call. */
    static final int MOST_THREADS = 96;

    private final Scheduler scheduler;
    private final TaskQueue opens;
    private final TaskQueue validations;
    private final TaskQueue closes;

    FactoryRunner(Scheduler scheduler) {
        this.scheduler = scheduler;
        opens = new TaskQueue(scheduler::execute, MOST_THREADS);
        validations = new TaskQueue(scheduler::execute, MOST_THREADS);
        closes = new TaskQueue(scheduler::execute, MOST_THREADS);
    }

    void open(FactoryCall<?> call) {
        opens.execute(call);
    }

    void validate(FactoryCall<?> call) {
        validations.execute(call);
    }

    void close(FactoryCall<?> call) {
        closes.execute(call);
    }

    /** Abandons a call, and returns the step that has a worker interrupt it. */
    Runnable abandon(FactoryCall<?> call) {
        Runnable interrupt = call.abandon();
        return () -> scheduler.execute(interrupt);
    }
}
