package dev.connpool.core.internal;

import dev.connpool.core.internal.util.Durations;
import java.util.AbstractCollection;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * One pool's calls of one kind that are in progress, oldest first. Each kind has its own bound on threads, so closes that
 * hang cannot hold up opens, and no bound is shared with another pool. Guarded by the pool's lock.
 */
final class FactoryCalls<T extends FactoryCall<?>> extends AbstractCollection<T> {
    static final int MOST_THREADS = 96;

    private final Set<T> calls = new LinkedHashSet<>();
    private final PoolState<?> state;
    private final TaskQueue workers;

    FactoryCalls(PoolState<?> state) {
        this.state = state;
        this.workers = new TaskQueue(state.scheduler::execute, MOST_THREADS);
    }

    void start(T call) {
        calls.add(call);
        state.afterUnlock(() -> workers.execute(call));
    }

    /** Counts a call that the caller will run itself. */
    @Override
    public boolean add(T call) {
        return calls.add(call);
    }

    @Override
    public boolean remove(Object call) {
        return calls.remove(call);
    }

    @Override
    public int size() {
        return calls.size();
    }

    @Override
    public Iterator<T> iterator() {
        return calls.iterator();
    }

    /** Whether the oldest has run for this long. */
    boolean anyOlderThan(long nanos) {
        return !calls.isEmpty() && state.now() - iterator().next().startedAt >= nanos;
    }

    /** Interrupts a call and stops counting it. It keeps its worker until it returns. */
    void abandon(T call) {
        Runnable interrupt = call.abandon();
        state.afterUnlock(() -> state.scheduler.execute(interrupt));
        calls.remove(call);
    }

    void giveUpOverdue() {
        for (T call : calls.isEmpty() ? List.<T>of() : List.copyOf(calls)) {
            if (state.now() - call.deadline >= 0) {
                call.giveUp();
            }
        }
    }

    long firstDeadline(long latest) {
        return stream().mapToLong(call -> call.deadline).reduce(latest, Durations::earlier);
    }

    void endNoLaterThan(long time) {
        calls.forEach(call -> call.deadline = Durations.earlier(call.deadline, time));
    }

    /** After an {@link Error}: a call may have been counted and never started. Starting one twice does no harm. */
    void restart() {
        List.copyOf(calls).forEach(this::start);
    }
}
