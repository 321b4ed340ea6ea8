package dev.connpool.benchmarks.pool;

import org.openjdk.jmh.infra.Blackhole;

/**
 * A running pool, as the workloads drive it.
 *
 * @param <L> what a borrower holds
 */
interface Subject<L> {
    L borrow() throws Exception;

    Object connection(L lease);

    void giveBack(L lease) throws Exception;

    /** One borrow and return, as an application would write it. */
    default void cycle(Blackhole sink) throws Exception {
        L lease = borrow();
        try {
            sink.consume(connection(lease));
        } finally {
            giveBack(lease);
        }
    }
}
