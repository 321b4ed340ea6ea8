package dev.connpool.core;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Closing a pool: no new leases, a deadline for the old ones, and every connection closed. Needs the pool's lock. */
final class Drain<C> {
    /** How long past their time the factory's own calls are waited for. */
    static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Completes once nothing is left, or a grace period after the deadline. */
    final CompletableFuture<Boolean> done = new CompletableFuture<>();

    private final List<Future<?>> deadlines = new ArrayList<>();
    private final Stock<C> stock;
    private final Opener<C> opener;
    private final PoolLock lock;
    private final PoolEvents events;
    private boolean begun;
    private boolean empty;

    Drain(Stock<C> stock, Opener<C> opener, PoolLock lock, PoolEvents events) {
        this.stock = stock;
        this.opener = opener;
        this.lock = lock;
        this.events = events;
    }

    boolean hasBegun() {
        return begun;
    }

    /** A second call can only bring the deadline forward. */
    void begin(long timeoutNanos) {
        if (done.isDone()) {
            return;
        }
        begun = true;
        opener.stop();
        stock.dispatcher.refuse(waiter -> true, Refusal.CLOSED);
        stock.retireAll(CloseReason.SHUTDOWN);
        deadlines.add(lock.runLater(Math.min(timeoutNanos, GRACE_NANOS), () -> abandon(stock.checks)));
        deadlines.add(lock.runLater(GRACE_NANOS, () -> abandon(opener.opens)));
        deadlines.add(lock.runLater(timeoutNanos, this::revokeLeases));
        deadlines.add(lock.runLater(timeoutNanos + GRACE_NANOS, () -> {
            abandon(stock.closes);
            // Not even a listener that hangs may hold up the shutdown.
            lock.afterUnlock(() -> done.complete(true));
        }));
        finishIfEmpty();
    }

    void finishIfEmpty() {
        if (begun && !empty && opener.room() == stock.settings().maxActive()) {
            empty = true;
            events.whenTold(done);
        }
    }

    void cancelDeadlines() {
        deadlines.forEach(deadline -> deadline.cancel(false));
    }

    private void abandon(FactoryCalls<?> calls) {
        calls.abandon(call -> true, "the pool closed");
        finishIfEmpty();
    }

    private void revokeLeases() {
        int leases = 0;
        for (Slot<C> slot : stock.table.all()) {
            if (slot.isLent()) {
                stock.revoke(slot, slot.activity(), CloseReason.SHUTDOWN);
                leases++;
            }
        }
        if (leases > 0) {
            events.drainTimedOut(leases);
        }
    }
}
