package dev.connpool.core.internal;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps the recording of borrowers' stacks within 1% of a core, for all the pools that share it.
 *
 * <p>Each recording adds a hundred times its cost to a debt, which time pays off. The more often a connection has been
 * borrowed in the present tick, the less debt its next borrow may find. So busy pools run out first, and do not crowd
 * out quiet ones.
 */
final class TraceBudget {
    private static final int TIME_PER_COST = 100;
    private static final long MOST_DEBT = TimeUnit.SECONDS.toNanos(10);

    /** A clock may be too coarse to see the cost. */
    private static final long LEAST_COST = TimeUnit.MICROSECONDS.toNanos(1);

    /** A recording that took longer was held up by something else. */
    private static final long GREATEST_COST = TimeUnit.MICROSECONDS.toNanos(200);

    private final AtomicLong paidOffAt;

    TraceBudget(long now) {
        paidOffAt = new AtomicLong(now);
    }

    boolean allows(int borrowsInTick, long now) {
        return paidOffAt.get() - now < MOST_DEBT / borrowsInTick;
    }

    void charge(long costNanos, long now) {
        long debt = TIME_PER_COST * Math.max(LEAST_COST, Math.min(GREATEST_COST, costNanos));
        paidOffAt.updateAndGet(time -> (time - now > 0 ? time : now) + debt);
    }
}
