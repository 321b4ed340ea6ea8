package dev.connpool.core.internal;

import static dev.connpool.core.internal.util.Durations.earlier;
import static dev.connpool.core.internal.util.Durations.nanos;

import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.HeldLease;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolStats;
import dev.connpool.core.Scheduler;
import dev.connpool.core.internal.util.Durations;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The only owner of a pool's lock and counts.
 *
 * <p>Every event goes through {@link #update}: take the lock, change the fields, {@link #settle} what follows from them,
 * let go of the lock, and run the actions that were put off until then. No factory call, listener or wake-up runs under
 * the lock. The lock is this object's monitor, since the JVM releases a monitor even when the stack has overflowed.
 *
 * <p>Two invariants hold between events. If anyone waits, each slot is reserved, or flagged for hand-off, or in a barging
 * window whose end is scheduled. And slots, opens and closes together stay within {@code max-active}, apart from abandoned
 * calls and leases from before a resize. An {@link Error} in mid-event may break the first; {@link #repair} restores it.
 */
final class PoolState<C> {
    /** How long past its time a call is waited for at start and at the end. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    static {
        // A class that is first used at the end of a borrower's stack fails to initialise, and stays unusable for good.
        Object unused = List.of(AcquireFailure.CLOSED, CloseReason.BROKEN, Damage.NONE, SupplyPolicy.PATIENCE_NANOS);
    }

    /** Set by whoever meets an {@link Error}. It is a field, not a method, because a call might overflow the stack again. */
    volatile boolean needsRepair;

    private final ConnectionFactory<C> factory;
    private final boolean hasIsAlive;
    private final Scheduler scheduler;
    private final FactoryRunner runner;
    private final EventQueue events;
    private final Housekeeper<C> housekeeper;
    private final BargingPolicy<C> barging;
    private final Backoff backoff;
    private final Milestones milestones;
    private final Alarm alarm;
    private final Alarm windowAlarm;
    private final @Nullable SharedLimit limit;
    private final SharedLimit.@Nullable Share share;

    private final SlotTable<C> table;
    private final WaitQueue<C> queue = new WaitQueue<>();
    private final Set<Slot<C>> awaitingValidation = new LinkedHashSet<>();
    private final Set<Open> opens = new LinkedHashSet<>();
    private final Set<Validation> validations = new LinkedHashSet<>();
    private final Set<Close> closes = new LinkedHashSet<>();

    private volatile PoolSettings settings;
    private volatile boolean available = true;
    private boolean suspended = true;
    private boolean closing;
    private boolean stopped;
    private long drainDeadline;

    /** Connections to open although nobody waits for them. */
    private int opensWanted;

    /** Connections that waiters need and the shared limit has no room for. */
    private int lacking;

    /** When the server last passed an open or a real validation. A failed validation winds it back. */
    private long confirmedAt;

    private long evictions;
    private long lastOpenNanos;
    private long lastTicketGivenUp = -1;
    private long openedCount;
    private long timeoutCount;
    private long leakCount;
    private final Map<CloseReason, Long> closedCounts = new EnumMap<>(CloseReason.class);

    // Valid during one event.
    private long now;
    private @Nullable Waiter<C> arriving;
    private @Nullable Action firstAction;
    private @Nullable Action lastAction;

    /** A quick step to run once the lock is released. It must be safe to repeat. */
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
        this.factory = factory;
        this.hasIsAlive = FactoryDefaults.hasIsAlive(factory);
        this.settings = settings;
        this.table = table;
        this.events = events;
        this.scheduler = scheduler;
        this.now = scheduler.nanoTime();
        this.confirmedAt = now;
        this.runner = new FactoryRunner(scheduler);
        this.housekeeper = new Housekeeper<>(table, settings, now, new TickFindings());
        this.barging = new BargingPolicy<>(now);
        this.backoff = new Backoff(now);
        this.milestones = new Milestones(events, scheduler, this::afterUnlock);
        this.alarm = new Alarm(scheduler, () -> update(this::onAlarm));
        this.windowAlarm = new Alarm(scheduler, () -> update(this::closeWindow));
        this.limit = limit;
        this.share = limit == null ? null : limit.new Share(new LimitMember());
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

    boolean isTracing() {
        return housekeeper.isTracing();
    }

    boolean isTickLate(long time) {
        return housekeeper.isLate(time);
    }

    long nextTickAt() {
        return housekeeper.nextTickAt();
    }

    // The one way in.

    private void update(Runnable event) {
        Action action = null;
        try {
            synchronized (this) {
                try {
                    now = scheduler.nanoTime();
                    if (needsRepair) {
                        repair();
                    }
                    event.run();
                    settle();
                } finally {
                    action = firstAction;
                    firstAction = null;
                    lastAction = null;
                    arriving = null;
                }
            }
        } catch (Throwable e) {
            needsRepair = true;
            throw e;
        } finally {
            while (action != null) {
                Action next = action.next;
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
                action = next;
            }
        }
    }

    private void afterUnlock(Runnable step) {
        Action action = new Action(step);
        if (lastAction == null) {
            firstAction = action;
        } else {
            lastAction.next = action;
        }
        lastAction = action;
    }

    /** Draws the conclusions from whatever has changed. */
    private void settle() {
        long next = closing ? drain() : supply();
        if (limit != null && share != null) {
            reportToLimit(limit, share);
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
            next = earlier(next, expiring == null ? next : expiring.deadline);
            next = earlier(next, housekeeper.nextTickAt());
            if (next - now < Durations.NEVER / 2) {
                alarm.ringNoLaterThan(next, now);
            }
        }
    }

    /** Whether nothing can happen in this pool without an event. */
    private boolean isQuiet() {
        return held() == awaitingValidation.size() && validations.isEmpty() && queue.isEmpty() && firstAction == null;
    }

    /** Finds whatever an {@link Error} has left half done. */
    private void repair() {
        boolean afterError = needsRepair;
        needsRepair = false;
        for (Slot<C> slot : table.all()) {
            if (slot.isOrphaned()) {
                slot.markRetiring(CloseReason.BROKEN);
                remove(slot);
            } else if (slot.isReserved()) {
                if (!awaitingValidation.contains(slot) && validations.stream().noneMatch(it -> it.slot.equals(slot))) {
                    slot.flag(Slot.NEEDS_VALIDATION);
                    route(slot);
                }
            } else {
                if (hasWaiters() && (afterError || !barging.isWindowOpen())) {
                    slot.flag(Slot.HAND_OFF);
                }
                if (slot.has(Slot.NEEDS_POOL)) {
                    collect(slot);
                }
            }
        }
        if (afterError) {
            closeWindow();
            opens.forEach(Open::start);
            validations.forEach(Validation::start);
            closes.forEach(Close::start);
            afterUnlock(events::flush);
        }
    }

    // Borrowers.

    /** Queues a borrower, who may be answered before this returns. True if it may be waiting for an open. */
    boolean enqueue(Waiter<C> waiter) {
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
                handOffAll();
            }
            int allowed = waiter.noWait ? 0 : settings.maxWaiters().orElse(Integer.MAX_VALUE);
            if (!waiter.isAnswered() && waitingForBorrowers(allowed) > allowed) {
                queue.refuse(waiter, waiter.noWait ? AcquireFailure.ALL_IN_USE : AcquireFailure.TOO_MANY_WAITERS);
            }
            waiter.mayNeedOpen =
                    table.size() < settings.maxActive() || !awaitingValidation.isEmpty() || !validations.isEmpty();
        });
        if (waiter.noWait && limit != null && !waiter.isAnswered()) {
            // By now the other pools have given up their idle connections.
            update(() -> {
                if (lacking > 0 && limit.isContended()) {
                    refuse(waiter, AcquireFailure.ALL_IN_USE);
                }
            });
        }
        return waiter.mayNeedOpen;
    }

    /** How many waiters no open or validation could serve. It counts exactly only if the answer may be above a limit. */
    private int waitingForBorrowers(int allowed) {
        int atMost =
                queue.size() + table.size() - awaitingValidation.size() - validations.size() - settings.maxActive();
        if (atMost <= allowed) {
            return atMost;
        }
        // Once every slot is flagged none can be borrowed, and a borrower cannot be counted on two of them.
        handOffAll();
        return queue.isEmpty() ? 0 : queue.size() + table.countInUse() - settings.maxActive();
    }

    /** If the waiter was answered meanwhile, that answer stands. */
    void withdraw(Waiter<C> waiter, AcquireFailure failure) {
        update(() -> giveUp(waiter, failure));
    }

    private void giveUp(Waiter<C> waiter, AcquireFailure failure) {
        if (!waiter.isAnswered() && failure != AcquireFailure.CANCELLED) {
            // The calls made so far have kept a borrower waiting too long, so the next does not count on them.
            lastTicketGivenUp = queue.lastTicket();
        }
        queue.refuse(waiter, failure);
    }

    private void refuse(Waiter<C> waiter, AcquireFailure failure) {
        wake(waiter);
        queue.refuse(waiter, failure);
    }

    /** Comes before the answer, so that no {@link Error} can leave a waiter answered and asleep. */
    private void wake(Waiter<C> waiter) {
        if (waiter != arriving) {
            afterUnlock(waiter::wake);
        }
    }

    /** A thread has woken with a slot, and may retake it for a while if others still wait. */
    void woke(Slot<C> slot, long handOffNanos, long time) {
        barging.handOffTook(handOffNanos);
        if (hasWaiters() && !barging.isPaused(time) && !mustShare()) {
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
        barging.closeWindow(now, slot -> hasWaiters() && handOff(slot));
    }

    /** Closes the slot that the caller has borrowed. */
    void discard(Slot<C> slot, CloseReason reason, Damage damage) {
        update(() -> {
            slot.markRetiring(reason);
            if (remove(slot) && damage != Damage.THIS_CONNECTION) {
                if (damage == Damage.MAYBE_ALL_AND_RETRYING && !hasIsAlive) {
                    // Nothing can tell which of the others are stale too.
                    retireAll(CloseReason.DEAD);
                } else {
                    suspectAll();
                }
            }
        });
    }

    synchronized void countTimeout() {
        timeoutCount++;
    }

    // Slots.

    private void handOffAll() {
        for (int i = 0; i < table.size() && hasWaiters(); ) {
            Slot<C> slot = table.get(i);
            boolean unused = handOff(slot);
            // If the slot was closed, another has taken its place.
            i += table.contains(slot) ? 1 : 0;
        }
    }

    private boolean handOff(Slot<C> slot) {
        slot.flag(Slot.HAND_OFF);
        return collect(slot);
    }

    /** Acts on the flags of a slot if it is idle, and says whether it was. If it is in use, its return comes here. */
    private boolean collect(Slot<C> slot) {
        if (!slot.tryReserve()) {
            return false;
        }
        if (share != null && mustShare() && !slot.has(Slot.RETIRING) && share.mustGiveWay(hasWaiters())) {
            slot.markRetiring(CloseReason.SURPLUS);
        }
        route(slot);
        return true;
    }

    /** Sends a reserved slot where its flags say. */
    private void route(Slot<C> slot) {
        if (slot.has(Slot.RETIRING)) {
            remove(slot);
        } else if (slot.has(Slot.NEEDS_VALIDATION)) {
            awaitingValidation.add(slot);
        } else {
            offer(slot);
        }
    }

    /** Lends a sound, reserved slot to the head of the queue, or makes it idle. */
    private void offer(Slot<C> slot) {
        Waiter<C> head = queue.head();
        // A flag that is left on costs its slot one more visit here, which lifts it.
        if (queue.size() > 1 || mustShare()) {
            slot.flag(Slot.HAND_OFF);
        } else {
            slot.unflag(Slot.HAND_OFF);
        }
        if (head == null) {
            slot.makeIdle();
        } else {
            wake(head);
            queue.serve(head, slot, head == arriving ? 0 : now);
        }
    }

    /** Offers a slot that has just been opened or validated. */
    private void offerFresh(Slot<C> slot) {
        slot.flag(Slot.SAMPLED);
        if (!Housekeeper.validatesEveryBorrow(settings)) {
            offer(slot);
            return;
        }
        slot.flag(Slot.NEEDS_VALIDATION);
        if (hasWaiters()) {
            offer(slot);
        } else {
            awaitingValidation.add(slot);
        }
    }

    private void suspect(Slot<C> slot) {
        slot.flag(Slot.NEEDS_VALIDATION);
        collect(slot);
    }

    private void suspectAll() {
        table.all().forEach(this::suspect);
    }

    /** Closes a slot now if it is idle, and otherwise when its borrower or its validation is done. */
    private void retire(Slot<C> slot, CloseReason reason) {
        slot.markRetiring(reason);
        if (awaitingValidation.remove(slot) || slot.tryReserve()) {
            remove(slot);
        }
    }

    private void retireAll(CloseReason reason) {
        table.all().forEach(slot -> retire(slot, reason));
    }

    /** Closes a connection under its borrower, if the lease seen at {@code activity} is still out. */
    private void revoke(Slot<C> slot, long activity, CloseReason reason) {
        // The flag comes first: it keeps out a next borrower, who would lose the connection in the culprit's place.
        retire(slot, reason);
        if (slot.activity() == activity) {
            slot.flag(Slot.REVOKED);
            remove(slot);
        }
    }

    /** Starts to close a retiring slot. False if it has left the table before. */
    private boolean remove(Slot<C> slot) {
        if (!table.contains(slot)) {
            return false;
        }
        CloseReason reason = slot.closeReason();
        startClose(slot, nanos(settings.openTimeout()));
        table.remove(slot);
        boolean lostToUse =
                reason == CloseReason.BROKEN || reason == CloseReason.MAX_USES || reason == CloseReason.LEAKED;
        boolean agedOut = reason == CloseReason.LIFETIME && slot.uses() > 0 && !slot.hasSuccessor;
        opensWanted += !suspended && (lostToUse || agedOut) ? 1 : 0;
        return true;
    }

    /** The connection counts against the limit until it is closed, or the call is abandoned. */
    private void startClose(Slot<C> slot, long timeoutNanos) {
        Close close = new Close(slot, slot.validationHung ? SupplyPolicy.PATIENCE_NANOS : timeoutNanos);
        closes.add(close);
        close.start();
        closedCounts.merge(slot.closeReason(), 1L, Long::sum);
        events.closed(slot.closeReason());
    }

    private int held() {
        return table.size() + opens.size() + closes.size();
    }

    private int room() {
        return settings.maxActive() - held();
    }

    // Opening and validating.

    /** Starts the opens and validations that are needed, and returns when to look again. */
    private long supply() {
        long next = now + Durations.NEVER;
        lacking = 0;
        if (room() > 0 || !awaitingValidation.isEmpty() || !validations.isEmpty()) {
            startCalls();
        }
        if (opensWanted > 0 && room() <= 0 && closes.isEmpty()) {
            opensWanted = 0;
        }
        if (backoff.isFailing()) {
            long probeAt = backoff.nextProbeAt(now, hasWaiters(), suspended);
            next = probeAt - now > 0 ? probeAt : next;
            available = hasLiveConnection();
            refuseTheHopeless();
        } else if (!available) {
            available = true;
        }
        if (hasWaiters() && held() > table.size() - validations.size()) {
            // Waiters stop counting on a call that is slow.
            next = patienceEnds(opens, patienceEnds(validations, earlier(next, now + SupplyPolicy.PATIENCE_NANOS)));
        }
        return next;
    }

    private long patienceEnds(Set<? extends FactoryCall<?>> calls, long latest) {
        for (FactoryCall<?> call : calls) {
            if (now - call.startedAt < SupplyPolicy.PATIENCE_NANOS) {
                return earlier(latest, call.startedAt + SupplyPolicy.PATIENCE_NANOS);
            }
        }
        return latest;
    }

    private void startCalls() {
        int unserved = queue.size() - callsCountedOn();
        if (unserved > 0 && room() <= 0) {
            replaceHungValidations(unserved);
        }
        boolean failing = backoff.isFailing();
        boolean validationIsSlow =
                !validations.isEmpty() && now - validations.iterator().next().startedAt >= SupplyPolicy.PATIENCE_NANOS;
        SupplyPolicy.Plan plan = SupplyPolicy.plan(
                unserved,
                Math.min(awaitingValidation.size(), FactoryRunner.MOST_THREADS - validations.size()),
                failing ? 0 : Math.min(room(), FactoryRunner.MOST_THREADS - opens.size()),
                opensWanted,
                validationIsSlow);
        for (int i = 0; i < plan.validations() && !awaitingValidation.isEmpty(); i++) {
            validate(awaitingValidation.iterator().next());
        }
        if (failing) {
            probeIfDue();
        } else if (plan.opens() > 0) {
            int granted = takeRoom(plan.opens());
            lacking = Math.max(0, plan.opensForWaiters() - granted);
            for (int i = 0; i < granted; i++) {
                open(false, null);
            }
            // A minimum is no reason to take connections from other pools.
            opensWanted = granted < plan.opens() ? 0 : opensWanted;
        }
    }

    /** Calls in progress that waiters can expect a connection from. */
    private int callsCountedOn() {
        Waiter<C> head = queue.head();
        int count = 0;
        if (head != null) {
            for (Open open : opens) {
                count += !open.isEvicted() && (open.ticket >= head.ticket || isPromising(open)) ? 1 : 0;
            }
            for (Validation validation : validations) {
                count += isPromising(validation) ? 1 : 0;
            }
        }
        return count;
    }

    private boolean isPromising(FactoryCall<?> call) {
        return now - call.startedAt < SupplyPolicy.PATIENCE_NANOS && call.ticket > lastTicketGivenUp;
    }

    /** A full pool can serve a waiter only by giving up a connection whose validation hangs. */
    private void replaceHungValidations(int most) {
        long limitNanos =
                SupplyPolicy.validationLimitNanos(lastOpenNanos, nanos(Objects.requireNonNull(queue.head()).timeout));
        int replaced = 0;
        for (Validation validation : List.copyOf(validations)) {
            if (replaced < most && now - validation.startedAt >= limitNanos) {
                validation.giveUp();
                opensWanted++;
                replaced++;
            }
        }
    }

    private void probeIfDue() {
        boolean wanted = backoff.isWanted(hasWaiters(), suspended);
        for (Open open : opens) {
            if (!open.isEvicted()
                    && (!wanted || (open.isProbe && now - open.startedAt < SupplyPolicy.HUNG_PROBE_NANOS))) {
                return;
            }
        }
        boolean due = now - backoff.nextProbeAt(now, hasWaiters(), suspended) >= 0;
        if (room() > 0 && (due || (hasWaiters() && backoff.tryEarlyProbe(now, queue.lastTicket())))) {
            if (takeRoom(1) == 1) {
                backoff.probeStarted();
                open(opensWanted == 0 && (suspended || hasLiveConnection()), null);
            } else {
                lacking = wanted ? 1 : 0;
            }
        }
    }

    /** A leaked connection does not count: it is never validated, so it says nothing about the server. */
    private boolean hasLiveConnection() {
        for (int i = 0; i < table.size(); i++) {
            if (!table.get(i).history.leakReported) {
                return true;
            }
        }
        return false;
    }

    /** While opens fail, refuses those whom neither a call in progress nor a returned connection could serve. */
    private void refuseTheHopeless() {
        if (hasWaiters() && !available && !mayStillOpen()) {
            queue.all().forEach(waiter -> refuse(waiter, AcquireFailure.UNAVAILABLE));
        } else if (queue.hasNoWait()) {
            int calls = opens.size() + validations.size();
            queue.all().stream()
                    .skip(calls)
                    .filter(waiter -> waiter.noWait)
                    .forEach(waiter -> refuse(waiter, AcquireFailure.UNAVAILABLE));
        }
    }

    /** An open from before the failure may succeed until it times out. A probe gets as long as opens usually take. */
    private boolean mayStillOpen() {
        long usual = SupplyPolicy.usualCallNanos(lastOpenNanos);
        return opens.stream()
                .anyMatch(open ->
                        !open.isEvicted() && (open.isProbe ? now - open.startedAt < usual : !backoff.isPermanent()));
    }

    private void open(boolean onlyToTest, @Nullable Slot<C> replaced) {
        Open open = new Open(onlyToTest, replaced);
        opens.add(open);
        opensWanted = Math.max(0, opensWanted - 1);
        open.start();
    }

    /** Opens a connection and closes it again, unless someone needs it by then. */
    private void testServer() {
        if (opens.isEmpty() && !backoff.isFailing() && room() > 0 && takeRoom(1) == 1) {
            open(opensWanted == 0, null);
        }
    }

    private void validate(Slot<C> slot) {
        awaitingValidation.remove(slot);
        slot.unflag(Slot.NEEDS_VALIDATION);
        Validation validation = new Validation(slot);
        validations.add(validation);
        validation.start();
    }

    /** If a worker's open waits for a lock that this thread holds, opens a connection on this thread instead. */
    boolean takeOverBlockedOpen() {
        List<Open> running;
        synchronized (this) {
            running = List.copyOf(opens);
        }
        for (Open blocked : running) {
            Thread worker = blocked.runner();
            if (worker != null && BlockedWorkers.waitsForThisThread(worker)) {
                Open own;
                synchronized (this) {
                    if (!opens.contains(blocked)) {
                        continue;
                    }
                    // The blocked call goes on, and what it brings is treated as late.
                    now = scheduler.nanoTime();
                    own = new Open(blocked.onlyToTest, null);
                    opens.add(own);
                    opens.remove(blocked);
                }
                own.run();
                return true;
            }
        }
        return false;
    }

    private final class Open extends FactoryCall<C> {
        final boolean onlyToTest;
        final boolean isProbe = backoff.isFailing();
        final @Nullable Slot<C> replaced;
        final long openedAtStart = openedCount;

        private final long evictionsAtStart = evictions;
        private @Nullable Slot<C> slot;

        Open(boolean onlyToTest, @Nullable Slot<C> replaced) {
            super(now, queue.lastTicket(), nanos(settings.openTimeout()));
            this.onlyToTest = onlyToTest;
            this.replaced = replaced;
        }

        /** It may have read the old address or credentials, so what it brings is not kept. */
        boolean isEvicted() {
            return evictions != evictionsAtStart;
        }

        void start() {
            boolean serverAnswers = !isProbe && openedCount > 0;
            afterUnlock(() -> runner.open(this, serverAnswers));
        }

        @Override
        C call() throws Exception {
            return Objects.requireNonNull(factory.open(), "the factory returned null");
        }

        @Override
        void report(@Nullable C connection, @Nullable Throwable failure) {
            if (connection != null) {
                update(() -> succeeded(connection));
            } else {
                Backoff.Failure examined = Backoff.Failure.of(Objects.requireNonNull(failure), isPermanent(failure));
                update(() -> failed(examined));
            }
        }

        private boolean isPermanent(Throwable failure) {
            try {
                return factory.isPermanent(failure);
            } catch (Throwable alsoFailed) {
                events.factoryFailed("judge", alsoFailed);
                return false;
            }
        }

        private void succeeded(C connection) {
            if (slot == null) {
                slot = new Slot<>(connection, (int) openedCount, returned -> update(() -> collect(returned)));
            } else if (table.contains(slot) || slot.has(Slot.RETIRING)) {
                return; // This is a repeat, after memory ran out further down.
            }
            boolean late = !opens.remove(this);
            CloseReason unwanted = whyUnwanted(late);
            if (unwanted == null) {
                housekeeper.adopted(slot, now);
                table.add(slot);
            } else {
                slot.setCloseReason(unwanted);
                startClose(slot, nanos(settings.openTimeout()));
                slot.flag(Slot.RETIRING);
            }
            openedCount++;
            confirmedAt = now;
            lastOpenNanos = late ? lastOpenNanos : now - startedAt;
            events.opened(now - startedAt);
            if (backoff.isFailing()) {
                backoff.succeeded();
                events.cameBack();
            }
            if (unwanted == null) {
                offerFresh(slot);
            }
            retireReplaced();
        }

        private @Nullable CloseReason whyUnwanted(boolean late) {
            if (closing) {
                return CloseReason.SHUTDOWN;
            }
            if (isEvicted()) {
                return CloseReason.EVICTED;
            }
            if (room() <= 0 || (late && takeRoom(1) == 0)) {
                return CloseReason.SURPLUS;
            }
            return onlyToTest && !hasWaiters() ? CloseReason.IDLE : null;
        }

        void failed(Backoff.Failure failure) {
            if (!opens.remove(this)) {
                return;
            }
            retireReplaced();
            // Another open has succeeded since this one began, so this says nothing about the server as it is now.
            if (closing || isEvicted() || openedCount != openedAtStart) {
                backoff.noteOutdated(failure);
                return;
            }
            boolean first = !backoff.isFailing();
            backoff.failed(failure, isProbe, now, queue.lastTicket(), nanos(settings.keepalive()));
            opensWanted = 0;
            if (first) {
                events.wentDown(failure.cause(), now);
                // Health is down only once nothing is alive, so find out now.
                suspectAll();
                awaitingValidation.stream()
                        .limit(FactoryRunner.MOST_THREADS)
                        .toList()
                        .forEach(PoolState.this::validate);
            }
        }

        void giveUp() {
            String why = closing
                    ? "the pool closed"
                    : "no answer within open-timeout (" + Durations.text(settings.openTimeout()) + ")"
                            + (hasBegun()
                                    ? ""
                                    : ", as earlier opens still hold every thread; give the factory a connect timeout");
            interrupt(this);
            failed(Backoff.Failure.of(new TimeoutException(why), false));
        }

        private void retireReplaced() {
            if (replaced != null) {
                retire(replaced, CloseReason.LIFETIME);
            }
        }
    }

    private final class Validation extends FactoryCall<Boolean> {
        final Slot<C> slot;

        Validation(Slot<C> slot) {
            super(now, queue.lastTicket(), nanos(settings.openTimeout()));
            this.slot = slot;
        }

        void start() {
            afterUnlock(() -> runner.validate(this));
        }

        @Override
        Boolean call() throws Exception {
            return factory.isAlive(slot.connection);
        }

        @Override
        void report(@Nullable Boolean alive, @Nullable Throwable failure) {
            update(() -> ended(Boolean.TRUE.equals(alive) && (hasIsAlive || !isDoubted())));
        }

        /** Without {@code isAlive}, all that is known of a connection is what opens say of its server. */
        private boolean isDoubted() {
            return backoff.isPortClosed() || (backoff.isFailing() && !housekeeper.wasUsedLately(slot, now));
        }

        void giveUp() {
            slot.validationHung = true;
            interrupt(this);
            ended(false);
        }

        private void ended(boolean alive) {
            if (!validations.remove(this)) {
                return;
            }
            if (!alive) {
                confirmedAt = now - nanos(settings.keepalive());
                slot.markRetiring(CloseReason.DEAD);
                remove(slot);
                suspectAll();
            } else if (slot.has(Slot.RETIRING)) {
                remove(slot);
            } else {
                // Clear the flag even if it was set again during this validation. Otherwise frequent discards would
                // revalidate the connection forever.
                slot.unflag(Slot.NEEDS_VALIDATION);
                confirmedAt = hasIsAlive ? now : confirmedAt;
                housekeeper.validated(slot, now);
                offerFresh(slot);
            }
        }
    }

    private final class Close extends FactoryCall<Boolean> {
        private final Slot<C> slot;

        Close(Slot<C> slot, long timeoutNanos) {
            super(now, 0, timeoutNanos);
            this.slot = slot;
        }

        void start() {
            afterUnlock(() -> runner.close(this));
        }

        @Override
        Boolean call() throws Exception {
            if (slot.beginClose()) {
                factory.close(slot.connection);
            }
            return true;
        }

        @Override
        boolean runsWhenAbandoned() {
            return true;
        }

        @Override
        void report(@Nullable Boolean closed, @Nullable Throwable failure) {
            update(() -> closes.remove(this));
            if (failure != null) {
                events.factoryFailed("close", failure);
            }
        }

        void giveUp() {
            closes.remove(this);
            interrupt(this);
        }
    }

    private void interrupt(FactoryCall<?> call) {
        Runnable interrupt = call.abandon();
        afterUnlock(() -> scheduler.execute(interrupt));
    }

    // Time.

    private void onAlarm() {
        alarm.clear();
        for (Waiter<C> first; (first = queue.firstToExpire()) != null && now - first.deadline >= 0; ) {
            wake(first);
            giveUp(first, AcquireFailure.TIMED_OUT);
        }
        overdue(opens).forEach(Open::giveUp);
        overdue(validations).forEach(Validation::giveUp);
        overdue(closes).forEach(Close::giveUp);
        if (!stopped && now - housekeeper.nextTickAt() >= 0) {
            tick();
        }
    }

    private <T extends FactoryCall<?>> List<T> overdue(Set<T> calls) {
        return calls.isEmpty()
                ? List.of()
                : calls.stream().filter(call -> now - call.deadline >= 0).toList();
    }

    private void tick() {
        repair();
        boolean active = !suspended && !closing;
        int minIdle = active ? settings.minIdle() : 0;
        int idle = housekeeper.tick(now, minIdle);
        opensWanted = Math.max(opensWanted, minIdle - idle - opens.size());
        // With no connection to validate, or no way to, only an open can keep health true.
        boolean testsServer = active && !backoff.isFailing() && (table.size() == 0 || !hasIsAlive);
        long testAt = testsServer ? confirmedAt + nanos(settings.keepalive()) : now + Durations.NEVER;
        if (now - testAt >= 0) {
            if (room() <= 0 && opens.isEmpty() && closes.isEmpty() && !awaitingValidation.isEmpty()) {
                retire(awaitingValidation.iterator().next(), CloseReason.IDLE);
            }
            testServer();
        }
        housekeeper.reportKeepalives(now);
        if (isQuiet() && (opensWanted == 0 || backoff.isFailing() || room() <= 0)) {
            housekeeper.sleep(testAt, minIdle, now);
        }
    }

    private final class TickFindings implements Housekeeper.Findings<C> {
        @Override
        public void stale(Slot<C> slot) {
            if (!slot.isReserved()) {
                suspect(slot);
            }
        }

        @Override
        public void keepaliveDue(Slot<C> slot) {
            if (awaitingValidation.contains(slot) && validations.size() < FactoryRunner.MOST_THREADS / 2) {
                validate(slot);
            }
        }

        @Override
        public void unneeded(Slot<C> slot) {
            retire(slot, CloseReason.IDLE);
        }

        /** Where there is room the successor opens first, so the old connection is not missed. */
        @Override
        public void expired(Slot<C> slot) {
            boolean needed = !suspended && (slot.uses() > 0 || table.size() <= settings.minIdle());
            if (needed && room() > 0 && !backoff.isFailing() && takeRoom(1) == 1) {
                slot.hasSuccessor = true;
                open(false, slot);
            } else {
                retire(slot, CloseReason.LIFETIME);
            }
        }

        @Override
        public void leaked(Slot<C> slot, long activity, HeldLease lease) {
            events.leaked(lease, settings.closeLeaks());
            leakCount++;
            if (settings.closeLeaks()) {
                revoke(slot, activity, CloseReason.LEAKED);
            }
        }

        @Override
        public void resetHung(Slot<C> slot, long activity) {
            revoke(slot, activity, CloseReason.BROKEN);
        }
    }

    // The limit that is shared with other pools.

    private boolean mustShare() {
        return limit != null && limit.isContended();
    }

    private int takeRoom(int wanted) {
        return share == null ? wanted : share.take(held(), wanted);
    }

    private void reportToLimit(SharedLimit shared, SharedLimit.Share own) {
        SharedLimit.Requests requests = own.report(held(), closes.size(), closing ? 0 : lacking);
        if (requests.giveWay()) {
            afterUnlock(shared::askHoldersToGiveWay);
        }
        SharedLimit.Member next = requests.nextToGetRoom();
        if (next != null) {
            // On a worker, because each pool passes the turn on to the next.
            afterUnlock(() -> scheduler.execute(next::useRoom));
        }
    }

    private final class LimitMember implements SharedLimit.Member {
        @Override
        public void useRoom() {
            update(() -> {});
        }

        @Override
        public void giveWay(boolean onlyLongIdle) {
            update(() -> {
                for (Slot<C> slot : table.all()) {
                    if (!awaitingValidation.contains(slot)) {
                        boolean unused = !onlyLongIdle && handOff(slot);
                    } else if (Objects.requireNonNull(share).mustGiveWay(hasWaiters())) {
                        retire(slot, CloseReason.SURPLUS);
                    }
                }
            });
        }
    }

    // The controls.

    void probe() {
        update(() -> {
            backoff.demand();
            if (!closing && table.size() == 0) {
                testServer();
            }
        });
    }

    /**
     * Idle slots keep what room those in use leave. If those in use alone are too many, all of them retire, since whichever
     * came back first could otherwise be lent again above the limit.
     */
    void reconfigure(PoolSettings newSettings) {
        update(() -> {
            boolean validatedEveryBorrow = Housekeeper.validatesEveryBorrow(settings);
            settings = newSettings;
            housekeeper.reconfigure(newSettings, now);
            // One look at each slot, since borrowers come and go meanwhile.
            List<Slot<C>> idle =
                    table.all().stream().filter(slot -> !slot.isInUse()).toList();
            int keep = newSettings.maxActive() - (table.size() - idle.size());
            (keep < 0 ? table.all() : idle.stream().skip(keep).toList())
                    .forEach(slot -> retire(slot, CloseReason.SURPLUS));
            if (!validatedEveryBorrow && Housekeeper.validatesEveryBorrow(newSettings)) {
                suspectAll();
            }
        });
    }

    void evictAll() {
        update(() -> {
            evict();
            if (!suspended) {
                backoff.retryNow(now);
                opensWanted = Math.max(opensWanted, settings.minIdle());
            }
        });
    }

    private void evict() {
        evictions++;
        retireAll(CloseReason.EVICTED);
    }

    void suspend(Runnable whenClosed) {
        update(() -> {
            suspended = true;
            opensWanted = 0;
            evict();
            milestones.add(
                    () -> closes.isEmpty()
                            && opens.stream().noneMatch(Open::isEvicted)
                            && table.all().stream().noneMatch(slot -> slot.has(Slot.RETIRING)),
                    now + nanos(settings.drainTimeout()) + GRACE_NANOS,
                    whenClosed);
        });
    }

    /** False if the pool is closed. */
    boolean resume(Runnable whenStarted) {
        boolean[] resumed = {false};
        update(() -> {
            if (closing) {
                return;
            }
            resumed[0] = true;
            suspended = false;
            housekeeper.wake(now);
            backoff.retryNow(now);
            long kept = table.all().stream()
                            .filter(slot -> !slot.has(Slot.RETIRING))
                            .count()
                    + opens.stream()
                            .filter(open -> !open.isEvicted() && !open.onlyToTest)
                            .count();
            opensWanted = Math.max(opensWanted, settings.initSize() - (int) kept);
            if (settings.required() && kept == 0) {
                testServer();
            }
            milestones.add(
                    () -> opens.stream().allMatch(Open::isEvicted) && (opensWanted == 0 || closes.isEmpty()),
                    now + nanos(settings.openTimeout()) + GRACE_NANOS,
                    whenStarted);
        });
        return resumed[0];
    }

    /** Begins the drain. A second call can only bring its deadline forward. */
    void close(long timeoutNanos, Runnable whenDrained) {
        update(() -> {
            drainDeadline = closing ? earlier(drainDeadline, now + timeoutNanos) : now + timeoutNanos;
            closing = true;
            available = false;
            queue.all().forEach(waiter -> refuse(waiter, AcquireFailure.CLOSED));
            retireAll(CloseReason.SHUTDOWN);
            opens.forEach(open -> open.deadline = earlier(open.deadline, now + GRACE_NANOS));
            validations.forEach(it -> it.deadline = earlier(it.deadline, earlier(drainDeadline, now + GRACE_NANOS)));
            milestones.add(() -> held() == 0, drainDeadline + GRACE_NANOS, whenDrained);
        });
    }

    /** Takes back the connections that are still in use at the deadline, and returns when to look again. */
    private long drain() {
        long next = now + Durations.NEVER;
        if (now - drainDeadline < 0) {
            next = drainDeadline;
        } else if (table.size() > validations.size()) {
            List<Slot<C>> inUse = table.all().stream().filter(Slot::isInUse).toList();
            inUse.forEach(slot -> revoke(slot, slot.activity(), CloseReason.SHUTDOWN));
            if (!inUse.isEmpty()) {
                events.drainTimedOut(inUse.size());
            }
        }
        for (FactoryCall<?> call : opens) {
            next = earlier(next, call.deadline);
        }
        for (FactoryCall<?> call : validations) {
            next = earlier(next, call.deadline);
        }
        return next;
    }

    /** Ends the timers, once the drain is over. */
    void stop() {
        update(() -> {
            stopped = true;
            alarm.clear();
            windowAlarm.clear();
            table.forgetHints();
            List.copyOf(closes).forEach(Close::giveUp);
        });
    }

    // Reports.

    synchronized PoolStats stats() {
        long time = scheduler.nanoTime();
        int busy = table.countInUse();
        Waiter<C> head = queue.head();
        Map<CloseReason, Long> closed = new EnumMap<>(CloseReason.class);
        for (CloseReason reason : CloseReason.values()) {
            closed.put(reason, closedCounts.getOrDefault(reason, 0L));
        }
        return new StatsSnapshot(
                table.size() - busy - validations.size(),
                busy,
                queue.size(),
                opens.size() + validations.size(),
                settings.maxActive(),
                table.totalUses(),
                openedCount,
                Collections.unmodifiableMap(closed),
                timeoutCount,
                leakCount,
                available,
                head == null ? Duration.ZERO : Duration.ofNanos(time - head.arrivedAt),
                busy == 0 ? List.of() : housekeeper.longestLeases(time),
                Optional.ofNullable(backoff.lastFailure()));
    }

    synchronized AcquireFailure.Context describe(AcquireFailure failure) {
        boolean relevant = backoff.isFailing() || failure == AcquireFailure.UNAVAILABLE;
        return new AcquireFailure.Context(
                events.subject,
                stats(),
                settings,
                relevant ? backoff.lastFailure() : null,
                backoff.isPermanent(),
                limit != null && limit.isFull());
    }
}
