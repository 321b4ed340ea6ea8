package dev.connpool.core;

import java.util.concurrent.Future;

/** The clock and the threads of a pool, behind one seam so that tests can move time by hand. */
interface Scheduler {

    long nanoTime();

    /** Runs a task on the timer thread. It must not block: all pools share that thread. */
    Future<?> schedule(Runnable task, long delayNanos);

    /** Runs a task on a worker, at once, however many others are blocked. */
    void execute(Runnable task);

    /** Parks the calling thread until the deadline at the latest. It may return early. */
    void parkUntil(long deadline);

    /** Another claim on the same threads, to be released on its own. */
    Scheduler share();

    /** Gives up this claim. The threads end with the last one. */
    void release();
}
