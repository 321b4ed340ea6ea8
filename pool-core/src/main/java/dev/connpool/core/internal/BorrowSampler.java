package dev.connpool.core.internal;

import dev.connpool.core.PoolSettings;
import dev.connpool.core.Scheduler;
import dev.connpool.core.internal.holders.Stack;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Decides which borrows record their stacks: all under a {@code leak-threshold} of the user's own, and otherwise those that
 * fit the {@link TraceBudget}. A rare leak in a busy pool would slip through that, so when more leases than before are
 * overdue and one has no stack, a burst of borrows records theirs, to catch the next.
 */
final class BorrowSampler {
    /** It catches a leak of one borrow in 5,000 with a chance of 99.7%. */
    private static final int BURST = 30_000;

    /** How long a number of overdue leases that has started a burst cannot start another. */
    private static final long MEMORY_NANOS = TimeUnit.MINUTES.toNanos(1);

    private static final PoolSettings DEFAULTS = PoolSettings.builder().build();
    private static final TraceBudget SHARED_BUDGET = new TraceBudget(System.nanoTime());

    private final Scheduler scheduler;
    private final TraceBudget budget;
    private final AtomicInteger burstLeft = new AtomicInteger();

    // Guarded by the pool's lock.
    private int mostOverdue;
    private long mostOverdueAt;

    BorrowSampler(Scheduler scheduler) {
        this.scheduler = scheduler;
        // Pools can share a budget only if they share a clock.
        this.budget = scheduler instanceof SharedScheduler ? SHARED_BUDGET : new TraceBudget(scheduler.nanoTime());
    }

    /** The caller's stack, or {@link Stack#NONE}. */
    Stack record(int borrowsInTick, PoolSettings settings, long now) {
        if (!settings.leakThreshold().equals(DEFAULTS.leakThreshold())
                || (burstLeft.get() > 0 && burstLeft.getAndDecrement() > 0)) {
            return Stack.record();
        }
        if (!budget.allows(borrowsInTick, now)) {
            return Stack.NONE;
        }
        long start = scheduler.nanoTime();
        Stack stack = Stack.record();
        budget.charge(scheduler.nanoTime() - start, now);
        return stack;
    }

    /** Hears at each tick how many leases have been out unusually long. */
    void noteOverdue(int overdue, boolean anyWithoutStack, long now) {
        if (overdue > mostOverdue && anyWithoutStack) {
            burstLeft.set(BURST);
        }
        if (overdue > mostOverdue || now - mostOverdueAt > MEMORY_NANOS) {
            mostOverdue = overdue;
            mostOverdueAt = now;
        }
    }
}
