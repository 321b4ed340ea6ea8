package dev.connpool.core.internal;

import static dev.connpool.core.internal.util.Durations.earlier;

import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolStats;
import dev.connpool.core.Scheduler;
import dev.connpool.core.internal.util.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The only owner of a pool's lock and counts.
 *
 * <p>Every event goes through {@link #update}: take the lock, change the fields, {@link #settle} what follows from them,
 * let go of the lock, and run the actions that were put off until then. No factory call, listener or wake-up runs under
 * the lock. The lock is this object's monitor, since the JVM releases a monitor even when the stack has overflowed.
 *
 * <p>This class serves the waiters. Its {@link Part}s keep the connections, open new ones, tend them and drain them. Nobody
 * assigns a part's fields but the part.
 *
 * <p>Two invariants hold between events. If anyone waits, each slot is reserved, or flagged for hand-off, or in a barging
 * window whose end is scheduled. And slots, opens and closes together stay within {@code max-active}, apart from abandoned
 * calls and leases from before a resize. An {@link Error} in mid-event may break the first; {@link #repair} restores it.
 */
final class PoolState<C> {
    /** Set by whoever meets an {@link Error}. It is a field, not a method, because a call might overflow the stack again. */
    volatile boolean needsRepair;

    /** Runs when {@link #isAvailable} changes, or a shared limit takes the last connection. It must not block. */
    volatile Runnable onChange = () -> {};

    final ConnectionFactory<C> factory;
    final Scheduler scheduler;
    final EventQueue events;
    final SlotTable<C> table;
    final WaitQueue<C> queue = new WaitQueue<>();
    final SharedLimit.@Nullable Share share;
    final Backoff<C> backoff;
    final ConnectionSet<C> connections;
    final Supply<C> supply;
    final Housekeeper<C> housekeeper;
    final Lifecycle<C> lifecycle;
    final Barging<C> barging;
    final HolderWatch<C> holders;

    private final Alarm alarm;
    private volatile PoolSettings settings;
    private volatile boolean available = true;
    private boolean hadConnections;
    private boolean stalled;
    private long stalledSince;
    private long outageSince;
    private long timeoutCount;

    // Valid during one event.
    private long now;
    private @Nullable Waiter<C> arriving;
    private @Nullable Action firstAction;
    private @Nullable Action lastAction;

    /** A link in the list of steps to run once the lock is released. */
    private static final class Action {
        final Runnable step;

        @Nullable
        Action next;

        Action(Runnable step) {
            this.step = step;
        }
    }

    PoolState(
            ConnectionFactory<C> factory,
            PoolSettings settings,
            EventQueue events,
            Scheduler scheduler,
            @Nullable SharedLimit limit) {
        this.factory = factory;
        this.settings = settings;
        this.events = events;
        this.scheduler = scheduler;
        now = scheduler.nanoTime();
        table = new SlotTable<>(settings.maxActive());
        alarm = new Alarm(scheduler, () -> update(this::onAlarm));
        share = limit == null ? null : limit.new Share(this);
        backoff = new Backoff<>(this);
        connections = new ConnectionSet<>(this);
        supply = new Supply<>(this);
        housekeeper = new Housekeeper<>(this);
        lifecycle = new Lifecycle<>(this, connections, supply);
        barging = new Barging<>(this);
        holders = new HolderWatch<>(this, limit);
    }

    // What can be read without the lock.

    PoolSettings settings() {
        return settings;
    }

    boolean isAvailable() {
        return available;
    }

    boolean hasWaiters() {
        return !queue.isEmpty();
    }

    /** An estimate of the leases and waiters together. */
    int load() {
        return hasWaiters() ? connections.inService() + queue.size() : table.countInUse();
    }

    boolean isAtSharedLimit() {
        return share != null && share.limit().isTaken();
    }

    // The one way in.

    /** When the present event began. */
    long now() {
        return now;
    }

    void update(Runnable event) {
        Action actions;
        try {
            actions = runLocked(event);
        } catch (Throwable e) {
            needsRepair = true; // Its actions stay in the list, for the next event to run.
            throw e;
        }
        runAll(actions);
    }

    private synchronized @Nullable Action runLocked(Runnable event) {
        now = scheduler.nanoTime();
        arriving = null;
        if (needsRepair) {
            repair();
        }
        event.run();
        settle();
        Action actions = firstAction;
        firstAction = null;
        lastAction = null;
        arriving = null;
        return actions;
    }

    private void runAll(@Nullable Action first) {
        for (Action action = first, next; action != null; action = next) {
            next = action.next;
            try {
                action.step.run();
            } catch (Throwable e) {
                // Out of memory, threads or stack. A later event tries again; a call from here might fail as well.
                synchronized (this) {
                    action.next = firstAction;
                    firstAction = action;
                    lastAction = lastAction == null ? action : lastAction;
                }
            }
        }
    }

    /** Runs a quick step once the lock is released. The step must be safe to repeat. */
    void afterUnlock(Runnable step) {
        Action action = new Action(step);
        if (lastAction == null) {
            firstAction = action;
        } else {
            lastAction.next = action;
        }
        lastAction = action;
    }

    /** Draws the conclusions from whatever has changed, and sets the alarm for the next thing that falls due. */
    private void settle() {
        boolean closing = lifecycle.isClosing();
        long next = closing ? lifecycle.drain() : supply.replenish();
        boolean reachable = !closing && (!backoff.isFailing() || connections.hasLiveConnection());
        if (available != reachable) {
            afterUnlock(onChange);
            available = reachable;
            outageSince = Durations.later(backoff.failingSince(), connections.lastClosedAt());
        }
        if (backoff.isFailing() && hasWaiters()) {
            next = earlier(next, refuseInOutage());
        }
        stalledSince = stalled ? stalledSince : now;
        stalled = hasWaiters() && supply.hasCalls();
        if (share != null) {
            if (hadConnections && table.size() == 0 && hasWaiters()) {
                afterUnlock(onChange);
            }
            hadConnections = table.size() > 0;
            share.report(supply.held(), connections.closes.size(), supply.lacking());
        }
        next = lifecycle.callBack(next);
        if (events.takeFlushRequest()) {
            afterUnlock(events::flush);
        }
        if (lifecycle.isStopped()) {
            alarm.clear();
            return;
        }
        if (!isQuiet()) {
            housekeeper.wake();
        }
        Waiter<C> expiring = queue.firstToExpire();
        next = earlier(earlier(next, housekeeper.nextTickAt()), expiring == null ? next : expiring.deadline);
        if (next - now < Durations.NEVER / 2) {
            alarm.ringNoLaterThan(next, now);
        }
    }

    /** Whether nothing can happen in this pool without an event. */
    boolean isQuiet() {
        return queue.isEmpty() && supply.held() == connections.awaitingValidation() && firstAction == null;
    }

    /** Finds whatever an {@link Error} has left half done. Each tick runs this too, for errors that nobody could report. */
    private void repair() {
        boolean afterError = needsRepair;
        needsRepair = false;
        for (Slot<C> slot : table.all()) {
            connections.reclaimIfStranded(slot);
            if (hasWaiters() && (afterError || !barging.isAllowed())) {
                slot.flag(Slot.HAND_OFF);
            }
            if (slot.has(Slot.NEEDS_POOL)) {
                routeIfIdle(slot);
            }
        }
        if (afterError) {
            barging.closeWindow();
            barging.collect();
            calls().forEach(FactoryCalls::restart);
            afterUnlock(events::flush);
        }
    }

    // Waiters.

    /** Queues a borrower, who may be answered before this returns. */
    void enqueue(Waiter<C> waiter) {
        update(() -> {
            arriving = waiter;
            if (lifecycle.isClosing()) {
                queue.refuse(waiter, AcquireFailure.CLOSED);
                return;
            }
            if (housekeeper.isLate(now)) {
                tick();
            }
            backoff.demand();
            boolean first = queue.isEmpty();
            queue.add(waiter);
            if (first) {
                requestAllHandOffs();
            }
            int limit = waiter.limitedElsewhere
                    ? Integer.MAX_VALUE
                    : settings.maxWaiters().orElse(Integer.MAX_VALUE);
            int allowed = waiter.noWait ? 0 : limit;
            if (!waiter.isAnswered() && countWaitersNeedingAReturn(allowed) > allowed) {
                queue.refuse(waiter, waiter.noWait ? AcquireFailure.ALL_IN_USE : AcquireFailure.TOO_MANY_WAITERS);
            }
            waiter.mayNeedOpen = connections.inService() < settings.maxActive();
        });
        if (waiter.noWait && share != null && !waiter.isAnswered()) {
            // By now the other pools have given up their idle connections.
            update(() -> {
                if (supply.lacking() > 0 && isSharedLimitContended()) {
                    refuse(waiter, AcquireFailure.ALL_IN_USE);
                }
            });
        }
    }

    /**
     * How many waiters no open or validation could serve. It counts exactly only if the answer may be above a limit, and to do
     * so it flags every slot, which may serve waiters.
     */
    private int countWaitersNeedingAReturn(int allowed) {
        int atMost = queue.size() + connections.inService() - settings.maxActive();
        if (atMost <= allowed) {
            return atMost;
        }
        // Once every slot is flagged none can be borrowed, and a borrower cannot be counted on two of them.
        requestAllHandOffs();
        return queue.isEmpty() ? 0 : queue.size() + table.countInUse() - settings.maxActive();
    }

    /** If the waiter was answered meanwhile, that answer stands. */
    void withdraw(Waiter<C> waiter, AcquireFailure failure) {
        update(() -> giveUp(waiter, failure));
    }

    private void giveUp(Waiter<C> waiter, AcquireFailure failure) {
        if (!waiter.isAnswered() && failure != AcquireFailure.CANCELLED) {
            supply.waiterGaveUp();
        }
        queue.refuse(waiter, failure == AcquireFailure.TIMED_OUT && !available ? AcquireFailure.UNAVAILABLE : failure);
    }

    void refuse(Waiter<C> waiter, AcquireFailure failure) {
        wake(waiter);
        queue.refuse(waiter, failure);
    }

    /**
     * The outage rule. Borrowers wait for a server that is down until the outage has lasted their {@code max-wait}. From
     * then on, as after a permanent failure, they wait only for an open that is about to end. Returns when to look again.
     */
    private long refuseInOutage() {
        if (!available && !supply.mayStillOpen()) {
            long outage = backoff.isPermanent() ? Durations.NEVER : now - outageSince;
            return outageSince + queue.findOutlasted(outage, waiter -> refuse(waiter, AcquireFailure.UNAVAILABLE));
        }
        if (queue.hasNoWait()) {
            queue.all().stream()
                    .skip(callsInProgress())
                    .filter(waiter -> waiter.noWait)
                    .forEach(waiter -> refuse(waiter, AcquireFailure.UNAVAILABLE));
        }
        return now + Durations.NEVER;
    }

    /** For how long borrowers have waited while calls to the server were in progress, with none of them served. */
    synchronized long stalledFor(long time) {
        return stalled ? time - stalledSince : 0;
    }

    private int callsInProgress() {
        return supply.opens.size() + connections.validations.size();
    }

    private List<FactoryCalls<?>> calls() {
        return List.of(supply.opens, connections.validations, connections.closes);
    }

    /** Comes before the answer, so that no {@link Error} can leave a waiter answered and asleep. */
    private void wake(Waiter<C> waiter) {
        if (waiter != arriving) {
            afterUnlock(waiter::wake);
        }
    }

    synchronized void countTimeout() {
        timeoutCount++;
    }

    // Slots. A flagged slot that turns idle is reserved, routed by its flags, and if it is sound offered to the queue.

    void onFlaggedReturn(Slot<C> slot) {
        update(() -> routeIfIdle(slot));
    }

    private void requestAllHandOffs() {
        for (int i = 0; i < table.size() && hasWaiters(); ) {
            Slot<C> slot = table.get(i);
            boolean unused = requestHandOff(slot);
            // If the slot was closed, another has taken its place.
            i += table.contains(slot) ? 1 : 0;
        }
    }

    boolean requestHandOff(Slot<C> slot) {
        slot.flag(Slot.HAND_OFF);
        return routeIfIdle(slot);
    }

    /** Acts on the flags of a slot if it is idle, and says whether it was. If it is in use, its return comes here. */
    private boolean routeIfIdle(Slot<C> slot) {
        if (!slot.tryReserve()) {
            return false;
        }
        if (share != null && isSharedLimitContended() && !slot.has(Slot.RETIRING) && share.mustGiveWay(hasWaiters())) {
            slot.markRetiring(CloseReason.SURPLUS);
        }
        connections.route(slot);
        return true;
    }

    /** Lends a sound, reserved slot to the head of the queue, or makes it idle. */
    void offer(Slot<C> slot) {
        Waiter<C> head = queue.head();
        if (head != null && head != arriving && barging.leaveIdleFor(head, slot)) {
            return;
        }
        while (head != null && !head.claim()) {
            queue.refuse(head, AcquireFailure.CANCELLED);
            head = queue.head();
        }
        // A flag that is left on costs its slot one more visit here, which lifts it.
        if (queue.size() > 1 || isSharedLimitContended()) {
            slot.flag(Slot.HAND_OFF);
        } else {
            slot.unflag(Slot.HAND_OFF);
        }
        if (head == null) {
            slot.makeIdle();
        } else {
            wake(head);
            queue.serve(head, slot, now, head != arriving);
            stalled = false;
        }
    }

    // Time.

    private void onAlarm() {
        alarm.clear();
        for (Waiter<C> first; (first = queue.firstToExpire()) != null && now - first.deadline >= 0; ) {
            wake(first);
            giveUp(first, AcquireFailure.TIMED_OUT);
        }
        calls().forEach(FactoryCalls::giveUpOverdue);
        if (!lifecycle.isStopped() && now - housekeeper.nextTickAt() >= 0) {
            tick();
        }
    }

    private void tick() {
        repair();
        holders.tick(now);
        housekeeper.tick();
    }

    // The limit that is shared with other pools.

    boolean isSharedLimitContended() {
        return share != null && share.limit().isContended();
    }

    /** There is room, and it is this pool's turn. */
    void useRoom() {
        update(() -> {});
    }

    /** Others lack room, so this pool gives up idle connections: only those that await validation, or any. */
    void giveWay(boolean onlyLongIdle) {
        update(() -> {
            for (Slot<C> slot : table.all()) {
                if (!connections.awaitsValidation(slot)) {
                    boolean unused = !onlyLongIdle && requestHandOff(slot);
                } else if (Objects.requireNonNull(share).mustGiveWay(hasWaiters())) {
                    connections.retire(slot, CloseReason.SURPLUS);
                }
            }
        });
    }

    void reconfigure(PoolSettings newSettings) {
        update(() -> {
            PoolSettings before = settings;
            settings = newSettings;
            housekeeper.settingsChanged(before);
        });
    }

    // Reports.

    synchronized PoolStats stats() {
        long time = scheduler.nanoTime();
        int busy = table.countInUse();
        Waiter<C> head = queue.head();
        return new StatsSnapshot(
                table.size() - busy - connections.validations.size(),
                busy,
                queue.size(),
                callsInProgress(),
                settings.maxActive(),
                table.totalUses(),
                supply.openedCount(),
                connections.closedCounts(),
                queue.waits(),
                queue.waitTime(),
                timeoutCount,
                housekeeper.leakCount(),
                available,
                head == null ? Duration.ZERO : Duration.ofNanos(time - head.arrivedAt),
                busy == 0 ? List.of() : holders.longestLeases(time),
                Optional.ofNullable(holders.lastVerdict()),
                Optional.ofNullable(backoff.lastFailure()));
    }

    /** It takes constant time, since thousands of borrowers may fail at once. So a barged slot counts as busy. */
    synchronized AcquireFailure.Context describe(AcquireFailure failure) {
        boolean relevant = backoff.isFailing() || failure == AcquireFailure.UNAVAILABLE;
        return new AcquireFailure.Context(
                events.subject,
                connections.inService(),
                connections.awaitingValidation(),
                callsInProgress(),
                queue.size(),
                settings,
                relevant ? backoff.lastFailure() : null,
                backoff.isPermanent(),
                isAtSharedLimit());
    }
}
