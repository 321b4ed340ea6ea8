package dev.connpool.core;

import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Everything that depends on time. Borrowers never read the clock; instead each tick compares a slot's activity with the
 * last tick's. Unchanged and idle measures idleness, unchanged and lent measures a leak. Ticks run under the pool's lock
 * and do no I/O.
 */
final class Housekeeper<C> {
    private static final long SHORTEST_TICK = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long LONGEST_TICK = TimeUnit.MILLISECONDS.toNanos(250);

    /** After a leak, borrows record their stacks for this many leak thresholds, or until a report has one. */
    private static final int TRACING_THRESHOLDS = 12;

    private static final int LONGEST_LEASES_SHOWN = 5;

    private final Stock<C> stock;
    private final Opener<C> opener;
    private final PoolLock lock;
    private final Scheduler clock;
    private final PoolEvents events;
    private final Runnable onChange;
    private final long tickNanos;
    private long hintsForgottenAt;
    private long tracingSince;
    private volatile boolean tracing;
    private boolean stopped;

    Housekeeper(
            Stock<C> stock, Opener<C> opener, PoolLock lock, Scheduler clock, PoolEvents events, Runnable onChange) {
        this.stock = stock;
        this.opener = opener;
        this.lock = lock;
        this.clock = clock;
        this.events = events;
        this.onChange = onChange;
        this.tickNanos = tickNanos(stock.settings());
        this.hintsForgottenAt = clock.nanoTime();
    }

    /** Idleness this short cannot be told by ticks. */
    static boolean checksEveryBorrow(PoolSettings settings) {
        return Durations.nanos(settings.validateAfter()) < 4 * SHORTEST_TICK;
    }

    /** A quarter of the shortest time that matters. */
    static long tickNanos(PoolSettings settings) {
        long shortest = Stream.of(
                        checksEveryBorrow(settings) ? settings.keepalive() : settings.validateAfter(),
                        settings.keepalive(),
                        settings.idleTimeout(),
                        settings.maxLifetime().dividedBy(5),
                        settings.leakThreshold(),
                        settings.openTimeout())
                .mapToLong(Durations::nanos)
                .min()
                .orElseThrow();
        return Math.max(SHORTEST_TICK, Math.min(LONGEST_TICK, shortest / 4));
    }

    /** Whether borrows record their stacks. Needs no lock. */
    boolean isTracing() {
        return tracing;
    }

    /** Ticks fall on multiples of their period, so that many pools wake the timer once. */
    void scheduleTick() {
        Future<?> unused = lock.runLater(tickNanos - Math.floorMod(clock.nanoTime(), tickNanos), () -> {
            if (!stopped) {
                scheduleTick();
                tick(clock.nanoTime(), stock.settings());
            }
        });
    }

    void stop() {
        stopped = true;
    }

    List<HeldLease> longestLeases(long now) {
        return Arrays.stream(stock.table.all())
                .filter(slot -> isLent(slot.history.activity) && slot.activity() == slot.history.activity)
                .sorted(Comparator.comparingLong(slot -> slot.history.unchangedSince - now))
                .limit(LONGEST_LEASES_SHOWN)
                .map(slot -> heldLease(slot, now))
                .toList();
    }

    private void tick(long now, PoolSettings settings) {
        events.startTelling();
        abandonOverdueCalls(now, settings);
        int idle = 0;
        for (Slot<C> slot : stock.table.all()) {
            observe(slot, now);
            if (isLent(slot.history.activity)) {
                tendLent(slot, now, settings);
            } else if (!slot.has(Slot.RETIRING)) {
                idle++;
                suspectIfStale(slot, now, settings);
            }
            if (now - slot.history.expiresAt >= 0 && !slot.has(Slot.RETIRING) && !slot.history.beingReplaced) {
                expire(slot, settings);
            }
        }
        retireIdle(idle - settings.minIdle(), now, settings);
        stock.check(Integer.MAX_VALUE, slot -> passed(lastKnownGood(slot), settings.keepalive(), now));
        stock.owed = Math.max(stock.owed, settings.minIdle() - idle - opener.opens.size());
        if (tracing && (now - tracingSince) / TRACING_THRESHOLDS > Durations.nanos(settings.leakThreshold())) {
            tracing = false;
        }
        if (now - hintsForgottenAt >= Durations.nanos(settings.idleTimeout()) / 4) {
            // Hints spread borrows over every slot that a burst once needed, and would keep them all from expiring.
            stock.table.forgetHints();
            hintsForgottenAt = now;
        }
        onChange.run();
        testServerIfEmpty(now, settings);
    }

    private void abandonOverdueCalls(long now, PoolSettings settings) {
        Predicate<FactoryCalls.Call> overdue = call -> passed(call.startedAt, settings.openTimeout(), now);
        for (FactoryCalls<?> calls : List.of(opener.opens, stock.checks, stock.closes)) {
            if (calls.size() > 0) {
                calls.abandon(
                        overdue, "no answer within open-timeout (" + Durations.text(settings.openTimeout()) + ")");
            }
        }
    }

    private void observe(Slot<C> slot, long now) {
        SlotHistory history = slot.history;
        long activity = slot.activity();
        if (activity != history.activity) {
            history.activity = activity;
            history.unchangedSince = now;
            history.leakReported = false;
            history.resetSeen = false;
        }
        if (tracing || events.hasListeners()) {
            slot.flag(Slot.WATCHED);
        }
    }

    private void tendLent(Slot<C> slot, long now, PoolSettings settings) {
        SlotHistory history = slot.history;
        if (slot.resetting) {
            if (!history.resetSeen) {
                history.resetSeen = true;
                history.resettingSince = now;
            } else if (passed(history.resettingSince, settings.openTimeout(), now)) {
                stock.revoke(slot, history.activity, CloseReason.BROKEN);
            }
        } else if (!history.leakReported && passed(history.unchangedSince, settings.leakThreshold(), now)) {
            history.leakReported = true;
            HeldLease lease = heldLease(slot, now);
            events.leaked(lease, settings.closeLeaks());
            tracing = lease.borrowedAt().isEmpty();
            tracingSince = now;
            Arrays.stream(stock.table.all()).forEach(sibling -> sibling.flag(Slot.WATCHED));
            if (settings.closeLeaks()) {
                stock.revoke(slot, history.activity, CloseReason.LEAKED);
            }
        }
    }

    /** Two ticks early: the idle spell may have begun a tick before it was seen, and the next look is a tick away. */
    private void suspectIfStale(Slot<C> slot, long now, PoolSettings settings) {
        long quiet = now - lastKnownGood(slot);
        if (quiet + 2 * tickNanos + tickNanos / 2 >= Durations.nanos(settings.validateAfter())
                || quiet >= Durations.nanos(settings.keepalive())) {
            if (!slot.has(Slot.SUSPECT) && slot.tryHold()) {
                stock.takeBack(slot);
            }
        }
    }

    /** Where there is room the successor opens first, so the old connection is not missed. */
    private void expire(Slot<C> slot, PoolSettings settings) {
        boolean needed = slot.uses() > 0 || stock.table.size() <= settings.minIdle();
        if (needed && opener.room() > 0 && !opener.backoff.isFailing()) {
            slot.history.beingReplaced = true;
            opener.open(false, () -> stock.retire(slot, CloseReason.LIFETIME));
        } else {
            stock.retire(slot, CloseReason.LIFETIME);
        }
    }

    private void retireIdle(int aboveMinimum, long now, PoolSettings settings) {
        Slot<C>[] slots = stock.table.all();
        int spare = aboveMinimum;
        for (int i = slots.length - 1; i >= 0 && spare > 0; i--) {
            SlotHistory history = slots[i].history;
            if (!isLent(history.activity)
                    && !slots[i].has(Slot.RETIRING)
                    && passed(history.unchangedSince, settings.idleTimeout(), now)) {
                stock.retire(slots[i], CloseReason.IDLE);
                spare--;
            }
        }
    }

    /** With no connection to keep alive, only an open can keep health true. */
    private void testServerIfEmpty(long now, PoolSettings settings) {
        if (opener.room() == settings.maxActive()
                && opener.isAvailable()
                && passed(stock.confirmedAt, settings.keepalive(), now)) {
            opener.open(true, () -> {});
        }
    }

    private static long lastKnownGood(Slot<?> slot) {
        SlotHistory history = slot.history;
        return history.checkedAt - history.unchangedSince > 0 ? history.checkedAt : history.unchangedSince;
    }

    private static HeldLease heldLease(Slot<?> slot, long now) {
        Slot.Watch watch = slot.watch;
        Throwable origin = watch == null ? null : watch.origin();
        return new HeldLease(
                Duration.ofNanos(now - slot.history.unchangedSince),
                origin == null ? List.of() : List.of(origin.getStackTrace()));
    }

    private static boolean isLent(long activity) {
        return (activity & 1) == 1;
    }

    private static boolean passed(long since, Duration limit, long now) {
        return now - since >= Durations.nanos(limit);
    }
}
