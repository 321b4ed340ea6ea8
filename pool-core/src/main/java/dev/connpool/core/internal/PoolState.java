package dev.connpool.core.internal;

import static dev.connpool.core.internal.Milestones.GRACE_NANOS;
import static dev.connpool.core.internal.util.Durations.earlier;
import static dev.connpool.core.internal.util.Durations.nanos;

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
 * <p>This class serves the waiters. Its two parts, {@link ConnectionSet} and {@link Supply}, keep the connections and open
 * new ones. They run only inside its events, and nobody assigns their fields but they.
 *
 * <p>Two invariants hold between events. If anyone waits, each slot is reserved, or flagged for hand-off, or in a barging
 * window whose end is scheduled. And slots, opens and closes together stay within {@code max-active}, apart from abandoned
 * calls and leases from before a resize. An {@link Error} in mid-event may break the first; {@link #repair} restores it.
 */
final class PoolState<C> implements EventScope {
    /** Set by whoever meets an {@link Error}. It is a field, not a method, because a call might overflow the stack again. */
    volatile boolean needsRepair;

    /** Runs when {@link #isAvailable} changes, or a shared limit takes the last connection. It must not block. */
    volatile Runnable onChange = () -> {};

    final HolderWatch<C> holders;

    private final Scheduler scheduler;
    private final EventQueue events;
    private final SlotTable<C> table;
    private final WaitQueue<C> queue = new WaitQueue<>();
    private final ConnectionSet<C> connections;
    private final Supply<C> supply;
    private final Housekeeper<C> housekeeper;
    private final BargingPolicy<C> barging;
    private final Backoff backoff;
    private final Milestones milestones;
    private final Alarm alarm;
    private final Alarm windowAlarm;
    private final SharedLimit.@Nullable Share share;

    private volatile PoolSettings settings;
    private volatile boolean available = true;
    private boolean closing;
    private boolean stopped;
    private boolean hadConnections;
    private boolean stalled;
    private long stalledSince;
    private long outageSince;
    private long drainDeadline;
    private long timeoutCount;
    private long leakCount;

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
            SlotTable<C> table,
            EventQueue events,
            Scheduler scheduler,
            @Nullable SharedLimit limit) {
        this.settings = settings;
        this.table = table;
        this.events = events;
        this.scheduler = scheduler;
        now = scheduler.nanoTime();
        housekeeper = new Housekeeper<>(table, settings, now, new TickFindings());
        barging = new BargingPolicy<>(now);
        backoff = new Backoff(scheduler, now);
        milestones = new Milestones(events, scheduler, this::afterUnlock);
        alarm = new Alarm(scheduler, () -> update(this::onAlarm));
        windowAlarm = new Alarm(scheduler, () -> update(this::closeWindow));
        share = limit == null ? null : limit.new Share(new LimitMember());
        Parts<C> parts =
                new Parts<>(this, factory, scheduler, new FactoryRunner(scheduler), events, table, queue, backoff);
        holders = new HolderWatch<>(parts, limit);
        connections = new ConnectionSet<>(parts, housekeeper, this::offer);
        supply = new Supply<>(parts, connections, share, slot -> update(() -> routeIfIdle(slot)));
    }

    // What can be read without the lock.

    @Override
    public PoolSettings settings() {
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
        return table.countInUse() + queue.size();
    }

    int connectionCount() {
        return table.size();
    }

    boolean isAtSharedLimit() {
        return share != null && share.limit().isTaken();
    }

    boolean isTickLate(long time) {
        return housekeeper.isLate(time);
    }

    long nextTickAt() {
        return housekeeper.nextTickAt();
    }

    boolean isBarging() {
        return barging.isWindowOpen();
    }

    // The one way in.

    @Override
    public long now() {
        return now;
    }

    @Override
    public void update(Runnable event) {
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

    @Override
    public void afterUnlock(Runnable step) {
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
        long next = closing ? drain() : supply.replenish();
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
            reportToLimit(share);
        }
        next = milestones.check(now, next, stopped);
        if (events.takeFlushRequest()) {
            afterUnlock(events::flush);
        }
        if (!stopped) {
            if (!isQuiet()) {
                housekeeper.wake(now);
            }
            Waiter<C> expiring = queue.firstToExpire();
            next = earlier(earlier(next, housekeeper.nextTickAt()), expiring == null ? next : expiring.deadline);
            if (next - now < Durations.NEVER / 2) {
                alarm.ringNoLaterThan(next, now);
            }
        }
    }

    /** Whether nothing can happen in this pool without an event. */
    private boolean isQuiet() {
        return queue.isEmpty() && supply.held() == connections.awaitingValidation() && firstAction == null;
    }

    /** Finds whatever an {@link Error} has left half done. Each tick runs this too, for errors that nobody could report. */
    private void repair() {
        boolean afterError = needsRepair;
        needsRepair = false;
        for (Slot<C> slot : table.all()) {
            connections.reclaimIfStranded(slot);
            if (hasWaiters() && (afterError || !barging.isWindowOpen())) {
                slot.flag(Slot.HAND_OFF);
            }
            if (slot.has(Slot.NEEDS_POOL)) {
                routeIfIdle(slot);
            }
        }
        if (afterError) {
            closeWindow();
            supply.restartCalls();
            connections.restartCalls();
            afterUnlock(events::flush);
        }
    }

    // Waiters.

    /** Queues a borrower, who may be answered before this returns. */
    void enqueue(Waiter<C> waiter) {
        update(() -> {
            arriving = waiter;
            if (closing) {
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
            int limit = waiter.countsAgainstMaxWaiters()
                    ? settings.maxWaiters().orElse(Integer.MAX_VALUE)
                    : Integer.MAX_VALUE;
            int allowed = waiter.noWait ? 0 : limit;
            if (!waiter.isAnswered() && countWaitersNeedingAReturn(allowed) > allowed) {
                queue.refuse(waiter, waiter.noWait ? AcquireFailure.ALL_IN_USE : AcquireFailure.TOO_MANY_WAITERS);
            }
            waiter.mayNeedOpen = inService() < settings.maxActive();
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

    /** Slots that are in use, or could be at any moment without the pool's help. */
    private int inService() {
        return table.size()
                - connections.awaitingValidation()
                - connections.validations().size();
    }

    /**
     * How many waiters no open or validation could serve. It counts exactly only if the answer may be above a limit, and to do
     * so it flags every slot, which may serve waiters.
     */
    private int countWaitersNeedingAReturn(int allowed) {
        int atMost = queue.size() + inService() - settings.maxActive();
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

    private void refuse(Waiter<C> waiter, AcquireFailure failure) {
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

    /** See {@link Supply#usualCall}. */
    synchronized long usualCall() {
        return supply.usualCall();
    }

    private int callsInProgress() {
        return supply.opens().size() + connections.validations().size();
    }

    /** Comes before the answer, so that no {@link Error} can leave a waiter answered and asleep. */
    private void wake(Waiter<C> waiter) {
        if (waiter != arriving) {
            afterUnlock(waiter::wake);
        }
    }

    /** A waiter has woken with a slot, and may retake it for a while if others still wait. */
    void allowBargingAfterHandOff(Slot<C> slot, long handOffNanos, long time) {
        barging.handOffTook(handOffNanos);
        if (hasWaiters() && !barging.isPaused(time) && !isSharedLimitContended()) {
            update(() -> {
                if (hasWaiters() && table.contains(slot)) {
                    if (!barging.isWindowOpen()) {
                        long window = barging.windowNanos(queue.size(), table.size(), nanos(settings.maxWait()));
                        windowAlarm.ringNoLaterThan(now + window, now);
                    }
                    barging.admit(slot);
                }
            });
        }
    }

    private void closeWindow() {
        windowAlarm.clear();
        barging.closeWindow(now, slot -> hasWaiters() && requestHandOff(slot));
    }

    /** If a worker's open waits for a lock that this thread holds, opens a connection on this thread instead. */
    boolean takeOverBlockedOpen(long maxWait) {
        List<FactoryCall<?>> opens;
        synchronized (this) {
            opens = List.copyOf(supply.opens());
        }
        for (FactoryCall<?> open : opens) {
            Thread worker = open.runner();
            if (worker != null && BlockedWorkers.waitsForThisThread(worker)) {
                update(() -> afterUnlock(Objects.requireNonNullElse(supply.takeOver(open, maxWait), () -> {})));
                return true;
            }
        }
        return false;
    }

    synchronized void countTimeout() {
        timeoutCount++;
    }

    // Slots. A flagged slot that turns idle is reserved, routed by its flags, and if it is sound offered to the queue.

    /** Closes the slot that the caller has borrowed. */
    void discard(Slot<C> slot, CloseReason reason, Damage damage) {
        update(() -> connections.discard(slot, reason, damage));
    }

    private void requestAllHandOffs() {
        for (int i = 0; i < table.size() && hasWaiters(); ) {
            Slot<C> slot = table.get(i);
            boolean unused = requestHandOff(slot);
            // If the slot was closed, another has taken its place.
            i += table.contains(slot) ? 1 : 0;
        }
    }

    private boolean requestHandOff(Slot<C> slot) {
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
    private void offer(Slot<C> slot) {
        Waiter<C> head = queue.head();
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
        supply.abandonOverdueCalls();
        connections.abandonOverdueCalls();
        if (!stopped && now - housekeeper.nextTickAt() >= 0) {
            tick();
        }
    }

    private void tick() {
        repair();
        holders.tick(now);
        long latest = supply.tick(housekeeper.tick(now, supply.minIdle()));
        housekeeper.reportKeepalives(now);
        if (isQuiet()) {
            housekeeper.sleep(latest, supply.minIdle(), now);
        }
    }

    private final class TickFindings implements Housekeeper.Findings<C> {
        @Override
        public void stale(Slot<C> slot) {
            if (!slot.isReserved()) {
                connections.suspect(slot);
            }
        }

        /** Half of the threads are left for validations that a borrower waits for. */
        @Override
        public void keepaliveDue(Slot<C> slot) {
            if (connections.awaitsValidation(slot)
                    && connections.validations().size() < FactoryRunner.MOST_THREADS / 2) {
                connections.validate(slot);
            }
        }

        @Override
        public void unneeded(Slot<C> slot) {
            connections.retire(slot, CloseReason.IDLE);
        }

        @Override
        public void expired(Slot<C> slot) {
            supply.replaceExpired(slot);
        }

        @Override
        public void leaked(Slot<C> slot, long activity) {
            events.leaked(holders.loanOf(slot, now), settings.closeLeaks());
            leakCount++;
            if (settings.closeLeaks()) {
                connections.revoke(slot, activity, CloseReason.LEAKED);
            }
        }

        @Override
        public void resetHung(Slot<C> slot, long activity) {
            connections.revoke(slot, activity, CloseReason.BROKEN);
        }
    }

    // The limit that is shared with other pools.

    private boolean isSharedLimitContended() {
        return share != null && share.limit().isContended();
    }

    private void reportToLimit(SharedLimit.Share own) {
        if (hadConnections && table.size() == 0 && hasWaiters()) {
            afterUnlock(onChange);
        }
        hadConnections = table.size() > 0;
        SharedLimit.Requests requests = own.report(supply.held(), connections.closing(), supply.lacking());
        if (requests.giveWay()) {
            afterUnlock(own.limit()::askHoldersToGiveWay);
        }
        SharedLimit.Member next = requests.nextToGetRoom();
        if (next != null) {
            // On a worker, because each pool passes the turn on to the next.
            afterUnlock(() -> scheduler.execute(next::useRoom));
        }
    }

    private final class LimitMember implements SharedLimit.Member {
        @Override
        public HolderWatch<?> holderWatch() {
            return holders;
        }

        @Override
        public void useRoom() {
            update(() -> {});
        }

        @Override
        public void giveWay(boolean onlyLongIdle) {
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
    }

    // The controls.

    void probe() {
        update(() -> {
            backoff.demand();
            if (table.size() == 0) {
                supply.testServer();
            }
        });
    }

    void reconfigure(PoolSettings newSettings) {
        update(() -> {
            boolean validatedEveryBorrow = Housekeeper.validatesEveryBorrow(settings);
            settings = newSettings;
            housekeeper.reconfigure(newSettings, now);
            connections.shrinkTo(newSettings.maxActive());
            if (!validatedEveryBorrow && Housekeeper.validatesEveryBorrow(newSettings)) {
                connections.suspectAll();
            }
        });
    }

    void distrustAll() {
        update(connections::distrustAll);
    }

    void verify(Runnable whenPassed) {
        update(() -> supply.verify(whenPassed));
    }

    void evictAll() {
        update(supply::evictAll);
    }

    void suspend(Runnable whenClosed) {
        update(() -> {
            supply.suspend();
            milestones.add(
                    () -> connections.closing() == 0
                            && !supply.hasEvictedOpens()
                            && table.all().stream().noneMatch(slot -> slot.has(Slot.RETIRING)),
                    now + nanos(settings.drainTimeout()) + GRACE_NANOS,
                    whenClosed);
        });
    }

    void resume(Runnable whenStarted, Runnable ifClosed) {
        update(() -> {
            if (closing) {
                afterUnlock(ifClosed);
                return;
            }
            supply.resume();
            housekeeper.wake(now);
            long openTimeout = nanos(settings.openTimeout());
            // A server that answers is waited for, but a silent one must not hold up the application's start.
            long silentAt = now + openTimeout / 5;
            long opened = supply.openedCount();
            milestones.add(
                    () -> supply.isFilled() || (now - silentAt >= 0 && supply.openedCount() == opened),
                    now + openTimeout + GRACE_NANOS,
                    whenStarted);
        });
    }

    /** Begins the drain. A second call can only bring its deadline forward. */
    void close(long timeoutNanos, Runnable whenDrained) {
        update(() -> {
            drainDeadline = closing ? earlier(drainDeadline, now + timeoutNanos) : now + timeoutNanos;
            closing = true;
            supply.close();
            queue.all().forEach(waiter -> refuse(waiter, AcquireFailure.CLOSED));
            connections.retireAll(CloseReason.SHUTDOWN);
            supply.opens().forEach(open -> open.endNoLaterThan(now + GRACE_NANOS));
            connections.validations().forEach(it -> it.endNoLaterThan(earlier(drainDeadline, now + GRACE_NANOS)));
            milestones.add(() -> supply.held() == 0, drainDeadline + GRACE_NANOS, whenDrained);
        });
    }

    /**
     * Takes back the connections that are still in use at the deadline, or as soon as none of them can be expected back.
     * Returns when to look again.
     */
    private long drain() {
        boolean overdue = now - drainDeadline >= 0;
        if (inService() > 0 && (overdue || table.allHeldForGood())) {
            List<Slot<C>> inUse = table.all().stream().filter(Slot::isInUse).toList();
            inUse.forEach(slot -> connections.revoke(slot, slot.activity(), CloseReason.SHUTDOWN));
            if (overdue && !inUse.isEmpty()) {
                events.drainTimedOut(inUse.size());
            }
        }
        long next = FactoryCall.firstDeadline(supply.opens(), overdue ? now + Durations.NEVER : drainDeadline);
        return FactoryCall.firstDeadline(connections.validations(), next);
    }

    /** Ends the timers, once the drain is over. */
    void stop() {
        update(() -> {
            stopped = true;
            alarm.clear();
            windowAlarm.clear();
            table.forgetHints();
            connections.abandonCloses();
        });
    }

    void reportLeak(Slot<C> slot, long activity) {
        update(() -> {
            if (housekeeper.noteAbandoned(slot, activity)) {
                leakCount++;
                events.abandoned(holders.loanOf(slot, now).outline());
            }
        });
    }

    // Reports.

    synchronized PoolStats stats() {
        long time = scheduler.nanoTime();
        int busy = table.countInUse();
        Waiter<C> head = queue.head();
        return new StatsSnapshot(
                table.size() - busy - connections.validations().size(),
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
                leakCount,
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
                inService(),
                connections.awaitingValidation(),
                callsInProgress(),
                queue.size(),
                settings,
                relevant ? backoff.lastFailure() : null,
                backoff.isPermanent(),
                isAtSharedLimit());
    }
}
