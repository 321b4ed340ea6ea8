package dev.connpool.core.internal;

import dev.connpool.core.Scheduler;
import dev.connpool.core.internal.util.Durations;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Callbacks that wait for the pool to reach a state, such as started or drained. Each runs on a worker, once the listeners
 * have heard all that came before, or at its deadline. Guarded by the pool's lock.
 */
final class Milestones {
    /** How long past its time a call or a listener is waited for. */
    static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final List<Milestone> waiting = new ArrayList<>(0);
    private final EventQueue events;
    private final Scheduler scheduler;
    private final Consumer<Runnable> afterUnlock;

    private static final class Milestone {
        final BooleanSupplier isReached;
        final Runnable callback;
        long deadline;
        boolean reached;
        volatile boolean done;

        Milestone(BooleanSupplier isReached, long deadline, Runnable callback) {
            this.isReached = isReached;
            this.deadline = deadline;
            this.callback = callback;
        }

        void run() {
            OutOfMemory.retry(callback);
            done = true;
        }
    }

    Milestones(EventQueue events, Scheduler scheduler, Consumer<Runnable> afterUnlock) {
        this.events = events;
        this.scheduler = scheduler;
        this.afterUnlock = afterUnlock;
    }

    /** The callback may run more than once. */
    void add(BooleanSupplier isReached, long deadline, Runnable callback) {
        waiting.add(new Milestone(isReached, deadline, callback));
    }

    /** Starts the callbacks that are due, or all of them, and returns the earlier of {@code latest} and the next deadline. */
    long check(long now, long latest, boolean all) {
        long next = latest;
        for (int i = waiting.size() - 1; i >= 0; i--) {
            Milestone milestone = waiting.get(i);
            if (milestone.done) {
                waiting.remove(i);
            } else if (all || now - milestone.deadline >= 0) {
                afterUnlock.accept(() -> scheduler.execute(milestone::run));
                waiting.remove(i);
            } else {
                if (!milestone.reached && milestone.isReached.getAsBoolean()) {
                    // Not on the listeners' own worker, which the callback's continuations might block.
                    events.afterEarlierEvents(() -> scheduler.execute(milestone::run));
                    milestone.reached = true;
                    milestone.deadline = Durations.earlier(milestone.deadline, now + GRACE_NANOS);
                }
                next = Durations.earlier(next, milestone.deadline);
            }
        }
        return next;
    }
}
