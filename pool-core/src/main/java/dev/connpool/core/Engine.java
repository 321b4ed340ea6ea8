package dev.connpool.core;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The side of a pool that needs the lock. Each method takes it, acts, and ends in the same {@link #settle} step. */
final class Engine<C> {
    final SlotTable<C> table;
    final PoolEvents events;

    /** Completes when the first connections are open or have failed. */
    final CompletableFuture<Boolean> started = new CompletableFuture<>();

    private final Scheduler clock;
    private final PoolLock lock;
    private final Stock<C> stock;
    private final Dispatcher<C> dispatcher;
    private final Opener<C> opener;
    private final Housekeeper<C> housekeeper;
    private final Drain<C> drain;

    Engine(
            ConnectionPool<C> pool,
            String name,
            String server,
            ConnectionFactory<C> factory,
            PoolSettings settings,
            Scheduler clock) {
        this.clock = clock;
        lock = new PoolLock(clock);
        events = new PoolEvents(pool, name, server, lock, clock.nanoTime());
        stock = new Stock<>(factory, settings, lock, clock, events, this::settle);
        opener = new Opener<>(factory, stock, lock, clock, events, this::settle);
        housekeeper = new Housekeeper<>(stock, opener, lock, clock, events, this::settle);
        drain = new Drain<>(stock, opener, lock, events);
        dispatcher = stock.dispatcher;
        table = stock.table;
    }

    private void settle() {
        opener.replenish();
        drain.finishIfEmpty();
    }

    private void change(Runnable action) {
        lock.run(() -> {
            action.run();
            settle();
        });
    }

    void start(boolean testServer) {
        change(() -> {
            housekeeper.scheduleTick();
            PoolSettings settings = settings();
            int first = Math.max(settings.initSize(), testServer ? 1 : 0);
            AtomicInteger pending = new AtomicInteger(first);
            for (int i = 0; i < first; i++) {
                opener.open(settings.initSize() == 0, () -> {
                    if (pending.decrementAndGet() == 0) {
                        events.whenTold(started);
                    }
                });
            }
            if (first == 0) {
                started.complete(true);
            } else {
                // The opens end by open-timeout. This is for a listener that hangs.
                Future<?> deadline = clock.schedule(
                        () -> started.complete(true), Durations.nanos(settings.openTimeout()) + Drain.GRACE_NANOS);
                Future<?> unused = started.thenRun(() -> deadline.cancel(false));
            }
        });
    }

    /** Queues a borrower, or answers at once. True if it has to wait. */
    boolean admit(Waiter<C> waiter) {
        return lock.get(() -> {
            if (drain.hasBegun()) {
                waiter.refusal = Refusal.CLOSED;
                return false;
            }
            dispatcher.enqueue(waiter);
            // The others are served by a check or an open. These have to wait for a borrower.
            int behindBorrowers = dispatcher.waiters() - Math.max(0, settings().maxActive() - stock.inService());
            if (waiter.impatient && behindBorrowers > 0) {
                dispatcher.withdraw(waiter, Refusal.ALL_LENT);
            } else if (behindBorrowers > settings().maxWaiters().orElse(Integer.MAX_VALUE)) {
                dispatcher.withdraw(waiter, Refusal.TOO_MANY_WAITERS);
            }
            settle();
            return !waiter.isAnswered();
        });
    }

    /** If the waiter was answered meanwhile, that answer stands. */
    void giveUp(Waiter<C> waiter, Refusal refusal) {
        change(() -> {
            if (!waiter.isAnswered()) {
                dispatcher.withdraw(waiter, refusal);
                opener.gaveUp();
            }
        });
    }

    void startTurn(Slot<C> slot, long now) {
        if (dispatcher.anyWaiting()) {
            lock.run(() -> dispatcher.startTurn(slot, now));
        }
    }

    void endInUse(Slot<C> slot, CloseReason reason) {
        change(() -> stock.endInUse(slot, reason));
    }

    void evictAll() {
        change(() -> {
            opener.outdateOpens();
            stock.retireAll(CloseReason.EVICTED);
            stock.owed = Math.max(stock.owed, settings().minIdle());
        });
    }

    void resize(PoolSettings resized) {
        change(() -> stock.resize(resized));
    }

    void beginDrain(long timeoutNanos) {
        lock.run(() -> drain.begin(timeoutNanos));
    }

    /** Begins to drain only if there has been no borrow since the count was {@code borrows}, and none is going on. */
    boolean drainIfUnused(long borrows, long timeoutNanos) {
        return lock.get(() -> {
            if (dispatcher.waiters() > 0 || table.totalUses() != borrows || stock.lent() > 0) {
                return false;
            }
            // One borrower may still slip in without the lock. It keeps its lease until the deadline.
            drain.begin(timeoutNanos);
            return true;
        });
    }

    /** An interrupt does not cut this short, which would abort borrowers; the deadline bounds it. */
    void awaitDrain() {
        drain.done.join();
        lock.run(() -> {
            housekeeper.stop();
            drain.cancelDeadlines();
        });
    }

    PoolException explain(Refusal refusal, Duration waited) {
        Throwable openFailure = lock.<@Nullable Throwable>get(() ->
                opener.backoff.isFailing() || refusal == Refusal.UNAVAILABLE ? opener.backoff.lastFailure() : null);
        return refusal.toException(events.subject, stats(), settings(), waited, openFailure);
    }

    PoolStats stats() {
        return lock.get(() -> {
            long now = clock.nanoTime();
            int busy = stock.lent();
            Waiter<C> head = dispatcher.head();
            return new PoolStats(
                    table.size() - busy - stock.checks.size(),
                    busy,
                    dispatcher.waiters(),
                    opener.opens.size() + stock.checks.size(),
                    settings().maxActive(),
                    table.totalUses(),
                    events.openedCount(),
                    events.closedCounts(),
                    events.timeoutCount(),
                    events.leakCount(),
                    opener.isAvailable(),
                    head == null ? Duration.ZERO : Duration.ofNanos(now - head.arrivedAt),
                    housekeeper.longestLeases(now),
                    Optional.ofNullable(opener.backoff.lastFailure()));
        });
    }

    // These need no lock.

    PoolSettings settings() {
        return stock.settings();
    }

    long plainUses() {
        return stock.plainUses();
    }

    boolean anyWaiting() {
        return dispatcher.anyWaiting();
    }

    boolean isAvailable() {
        return opener.isAvailable();
    }

    boolean isTracing() {
        return housekeeper.isTracing();
    }
}
