package dev.connpool.core.internal;

import static dev.connpool.core.internal.util.Arguments.notNegative;
import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionCallback;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.HeldLease;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolListener;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolStats;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.ResettingConnectionFactory;
import dev.connpool.core.Scheduler;
import dev.connpool.core.Verdict;
import dev.connpool.core.internal.HolderWatch.Finding;
import dev.connpool.core.internal.holders.Stack;
import dev.connpool.core.internal.util.Durations;
import dev.connpool.core.internal.util.Executions;
import dev.connpool.core.internal.util.Futures;
import java.lang.invoke.MethodHandles;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The pool as its callers see it, and all that runs on their threads: borrowing, waiting and returning. Whatever needs the
 * lock goes to {@link PoolState}.
 *
 * <p>A {@link VirtualMachineError} can strike at any call. Where this thread owns a slot at that moment, the handler marks
 * the slot for the pool to take back. It only assigns fields, since one more call could overflow the stack again.
 */
public final class DefaultPool<C> implements ConnectionPool<C> {
    /** A mask: on the first try, any flag at all bars the borrow. */
    private static final long ANY_FLAG = -1;

    /** A slot that is borrowed more often than this in one tick, and is not traced, skips the clock until the next. */
    private static final int SAMPLED_BORROWS_IN_A_TICK = 64;

    /** Even a borrower that never blocks looks for waiters after this many uses, so barging ends if the timer is held up. */
    private static final long USES_BETWEEN_QUEUE_CHECKS = 1 << 18;

    static {
        // A class that is first used at the end of a borrower's stack fails to initialise, and stays unusable for good.
        for (Class<?> type :
                List.of(AcquireFailure.class, Damage.class, SlotLease.class, Stack.class, SupplyPolicy.class)) {
            try {
                MethodHandles.lookup().ensureInitialized(type);
            } catch (IllegalAccessException e) {
                throw new LinkageError(type.getName(), e);
            }
        }
    }

    final PoolState<C> state;
    final Completions completions;

    private final SlotTable<C> table;
    private final EventQueue events;
    private final ConnectionFactory<C> factory;
    private final @Nullable ResettingConnectionFactory<C> resetter;
    private final Scheduler scheduler;
    private final boolean ownsScheduler;
    private final String name;
    private final String server;

    /** The settings before any {@link #resize}, so that the minimums come back when the size does. */
    private volatile PoolSettings configured;

    private DefaultPool(
            String name,
            String server,
            ConnectionFactory<C> factory,
            PoolSettings settings,
            @Nullable Scheduler given,
            @Nullable SharedLimit limit) {
        this.name = name;
        this.server = server;
        this.factory = factory;
        this.resetter = factory instanceof ResettingConnectionFactory<C> resetting ? resetting : null;
        this.configured = settings;
        this.ownsScheduler = given == null;
        this.scheduler = given != null ? given : Scheduler.shared();
        this.completions = new Completions(scheduler);
        this.events = new EventQueue(this, name, server, scheduler);
        this.state = new PoolState<>(factory, settings, events, scheduler, limit);
        this.table = state.table;
    }

    /** Creates a pool and, unless it is to be suspended, starts it. */
    public static <C> ConnectionPool<C> create(
            String name,
            String server,
            ConnectionFactory<C> factory,
            PoolSettings settings,
            @Nullable Scheduler scheduler,
            @Nullable SharedLimit limit) {
        DefaultPool<C> pool = new DefaultPool<>(name, server, factory, settings, scheduler, limit);
        try {
            if (!settings.suspended()) {
                Futures.join(pool.resume());
            }
            return pool;
        } catch (RuntimeException | Error e) {
            pool.close(Duration.ZERO);
            throw e;
        }
    }

    // Borrowing.

    @Override
    public Lease<C> acquire() {
        return lend(borrow(null), Thread.currentThread(), lease -> lease);
    }

    @Override
    public Lease<C> acquire(Duration maxWait) {
        return lend(borrow(notNegative(maxWait, "max-wait")), Thread.currentThread(), lease -> lease);
    }

    @Override
    public Optional<Lease<C>> tryAcquire() {
        Slot<C> slot = table.tryHinted(ANY_FLAG);
        return leaseIfAny(slot != null ? slot : borrowSlowly(Duration.ZERO, true));
    }

    @Override
    public Optional<Lease<C>> tryAcquireIdle() {
        Slot<C> slot = table.tryHinted(ANY_FLAG);
        return leaseIfAny(slot != null ? slot : tryWithoutLock());
    }

    private Optional<Lease<C>> leaseIfAny(@Nullable Slot<C> slot) {
        return slot == null ? Optional.empty() : lend(slot, Thread.currentThread(), Optional::of);
    }

    @Override
    public CompletableFuture<Lease<C>> acquireAsync(Duration maxWait) {
        notNegative(maxWait, "max-wait");
        // A continuation that returns its connection and borrows again would nest for as long as it could barge.
        if (state.hasWaiters() && Completions.isRunningOnThisThread()) {
            return queueFuture(maxWait);
        }
        Slot<C> slot = table.tryHinted(ANY_FLAG);
        slot = slot != null ? slot : tryWithoutLock();
        return slot == null
                ? queueFuture(maxWait)
                : lend(slot, null, lease -> LeaseFuture.completed(lease, this, it -> it));
    }

    @Override
    public <R extends @Nullable Object, E extends Exception> R execute(ConnectionCallback<C, R, E> callback) throws E {
        notNull(callback, "callback");
        Slot<C> slot = borrow(null);
        boolean ended = false;
        try {
            slot.borrowedBy(Thread.currentThread());
            slot.expectSameThread();
            R result;
            try {
                result = callback.apply(slot.connection);
            } catch (Throwable failure) {
                endAfter(failure, slot);
                ended = true;
                throw failure;
            }
            release(slot, slot.fastReleaseWord());
            ended = true;
            return result;
        } finally {
            if (!ended) {
                slot.lost = true;
                state.needsRepair = true;
            }
        }
    }

    @Override
    public <R extends @Nullable Object, E extends Exception> R executeIdempotent(ConnectionCallback<C, R, E> callback)
            throws E {
        return Executions.executeIdempotent(this::acquire, configured.maxWait(), scheduler::nanoTime, callback);
    }

    /** Makes the lease of a slot that this thread has borrowed, and whatever holds that lease. */
    private <R> R lend(Slot<C> slot, @Nullable Thread borrower, Function<Lease<C>, R> holder) {
        try {
            slot.borrowedBy(borrower);
            return holder.apply(new SlotLease<>(this, slot));
        } catch (VirtualMachineError e) {
            slot.lost = true;
            state.needsRepair = true;
            throw e;
        }
    }

    /** Null stands for {@code max-wait}, which the fast path need not read. */
    private Slot<C> borrow(@Nullable Duration maxWait) {
        Slot<C> slot = table.tryHinted(ANY_FLAG);
        return slot != null
                ? slot
                : Objects.requireNonNull(borrowSlowly(maxWait != null ? maxWait : configured.maxWait(), false));
    }

    /** Null only if every connection is in use and the caller prefers that to an exception. */
    private @Nullable Slot<C> borrowSlowly(Duration maxWait, boolean nullIfAllInUse) {
        Slot<C> slot = tryWithoutLock();
        if (slot != null) {
            return slot;
        }
        ThreadWaiter<C> waiter = new ThreadWaiter<>(scheduler.nanoTime(), maxWait, configured.openTimeout());
        try {
            slot = await(waiter);
        } catch (Throwable e) {
            waiter.abandoned = true;
            state.needsRepair = true;
            throw e;
        }
        if (slot != null || (nullIfAllInUse && waiter.failure == AcquireFailure.ALL_IN_USE)) {
            return slot;
        }
        throw failureOf(waiter);
    }

    /** The second try. Unlike the first, it accepts a slot that is sampled. */
    private @Nullable Slot<C> tryWithoutLock() {
        Slot<C> slot = table.tryHinted(Slot.NEEDS_POOL);
        if (slot == null && (!state.hasWaiters() || state.barging.isAllowed())) {
            slot = table.tryAny();
        }
        if (slot == null) {
            return null;
        }
        try {
            if (slot.has(Slot.SAMPLED)) {
                long now = scheduler.nanoTime();
                // The flags are read again, in case the overdue tick has just run.
                if (state.housekeeper.isLate(now) || slot.has(Slot.NEEDS_VALIDATION)) {
                    slot.cancelBorrow();
                    return null;
                }
                sample(slot, now, null);
            }
            table.hint(slot);
            return slot;
        } catch (VirtualMachineError e) {
            slot.lost = true;
            state.needsRepair = true;
            throw e;
        }
    }

    private @Nullable Slot<C> await(ThreadWaiter<C> waiter) {
        state.enqueue(waiter);
        long now = waiter.arrivedAt;
        long nextBlockedOpenCheck = waiter.mayNeedOpen ? BlockedWorkers.FIRST_CHECK_NANOS : Durations.NEVER;
        long nextDeadlockCheck = now + HolderWatch.DEADLOCK_NANOS;
        while (!waiter.isAnswered() || waiter.mustCollect) {
            if (waiter.mustCollect) {
                state.update(() -> {
                    waiter.mustCollect = false;
                    state.barging.collect();
                    waiter.answeredAt = waiter.calledAt;
                });
                now = scheduler.nanoTime();
            } else if (Thread.currentThread().isInterrupted()) {
                state.withdraw(waiter, AcquireFailure.INTERRUPTED);
            } else if (now - waiter.deadline >= 0) {
                waiter.finding = state.holders.explain(List.of(state.holders), waiter.arrivedAt);
                state.withdraw(waiter, AcquireFailure.TIMED_OUT);
            } else if (now - nextDeadlockCheck >= 0) {
                nextDeadlockCheck = now + HolderWatch.DEADLOCK_NANOS;
                waiter.finding = state.holders.findDeadlock(List.of(state.holders));
                if (waiter.finding != null) {
                    state.withdraw(waiter, AcquireFailure.DEADLOCK);
                }
            } else if (now - waiter.arrivedAt >= nextBlockedOpenCheck) {
                boolean unused = state.supply.takeOverBlockedOpen(waiter.deadline - now);
                now = scheduler.nanoTime();
                nextBlockedOpenCheck *= 2;
            } else {
                scheduler.parkUntil(Durations.earlier(
                        Durations.earlier(waiter.deadline, nextDeadlockCheck),
                        waiter.arrivedAt + nextBlockedOpenCheck));
                now = scheduler.nanoTime();
            }
        }
        Slot<C> slot = waiter.slot;
        if (slot != null) {
            table.hint(slot);
            take(waiter, slot, now);
        }
        return slot;
    }

    private CompletableFuture<Lease<C>> queueFuture(Duration maxWait) {
        FutureWaiter<C> waiter = new FutureWaiter<>(this, scheduler.nanoTime(), maxWait, configured.openTimeout());
        try {
            waiter.site = recordSiteOfFuture(waiter.arrivedAt);
            state.enqueue(waiter);
            // Nothing depends on the future yet, so an answer that is already there can be delivered here.
            waiter.run();
            return waiter.future;
        } catch (VirtualMachineError e) {
            waiter.abandoned = true;
            state.needsRepair = true;
            throw e;
        }
    }

    /** It has no slot yet by which to tell how busy the pool is, so it counts as a busy pool's. */
    Stack recordSiteOfFuture(long now) {
        return state.holders.sampler.record(SAMPLED_BORROWS_IN_A_TICK, configured, now);
    }

    /** The lease of a waiter that has been given a slot. */
    Lease<C> leaseOf(Waiter<C> waiter) {
        Slot<C> slot = Objects.requireNonNull(waiter.slot);
        table.hint(slot);
        take(waiter, slot, scheduler.nanoTime());
        return new SlotLease<>(this, slot);
    }

    PoolException failureOf(Waiter<C> waiter) {
        AcquireFailure failure = Objects.requireNonNull(waiter.failure);
        Finding finding = waiter instanceof ThreadWaiter<C> blocked ? blocked.finding : null;
        if (finding == null && failure.isExhaustion()) {
            finding = state.holders.explain(List.of(state.holders), waiter.arrivedAt);
        }
        return failure(failure, waiter.timeout, finding);
    }

    /** Describes a failed borrow, and counts it. A borrower that would not wait is no reason for a warning. */
    PoolException failure(AcquireFailure failure, Duration waited, @Nullable Finding finding) {
        Verdict verdict = finding == null ? null : finding.verdict();
        PoolException exception = failure.toException(state.describe(failure), waited, verdict);
        if (finding != null && failure.isExhaustion() && failure != AcquireFailure.ALL_IN_USE) {
            state.holders.report(finding);
        }
        if (exception instanceof PoolTimeoutException) {
            state.countTimeout();
            events.timedOut();
        }
        return exception;
    }

    /** The waiter takes over the slot that it was given. */
    private void take(Waiter<C> waiter, Slot<C> slot, long now) {
        if (waiter.waited) {
            // It may have been answered after it last read the clock.
            long time = now - waiter.answeredAt < 0 ? waiter.answeredAt : now;
            events.waited(time - waiter.arrivedAt);
            state.barging.afterHandOff(slot, time - waiter.answeredAt, time);
        }
        if (slot.has(Slot.SAMPLED)) {
            sample(slot, now, waiter.site);
        }
        slot.recipient = null;
    }

    /** Times the first borrow of each tick for the listeners, and records the stack, unless a future has brought its own. */
    private void sample(Slot<C> slot, long now, @Nullable Stack ofFuture) {
        int borrows = slot.countSampledBorrow(state.housekeeper.nextTickAt());
        Stack site = ofFuture != null ? ofFuture : state.holders.sampler.record(borrows, configured, now);
        boolean timed = borrows == 1 && events.hasListeners();
        if (timed || site != Stack.NONE) {
            slot.sample = new Slot.Sample(now, site, timed);
            slot.fastReleaseLimit = 0;
        } else {
            slot.fastReleaseLimit = fastReleaseLimit(slot);
            if (borrows >= SAMPLED_BORROWS_IN_A_TICK) {
                slot.unflag(Slot.SAMPLED);
            }
        }
    }

    private long fastReleaseLimit(Slot<C> slot) {
        return Math.min(maxUses(), slot.uses() + USES_BETWEEN_QUEUE_CHECKS);
    }

    private long maxUses() {
        return configured.maxUses().isPresent() ? configured.maxUses().getAsInt() : Long.MAX_VALUE;
    }

    // Returning.

    boolean resetsConnections() {
        return resetter != null;
    }

    /** Ends a lease. If it throws, the caller still owns the slot. */
    void release(Slot<C> slot, long fastReleaseWord) {
        if (fastReleaseWord != Slot.SLOW_RELEASE && (resetter == null || !needsReset(resetter, slot))) {
            slot.release(fastReleaseWord);
        } else {
            releaseSlowly(slot, fastReleaseWord == Slot.SLOW_RELEASE);
        }
    }

    /** {@code limitReached} means that the lease was timed, or that it is time to check {@code max-uses} and the queue. */
    private void releaseSlowly(Slot<C> slot, boolean limitReached) {
        if (limitReached) {
            boolean sampled = slot.sample != null;
            endSample(slot);
            if (slot.uses() >= maxUses()) {
                state.update(() -> state.connections.discard(slot, CloseReason.MAX_USES, Damage.THIS_CONNECTION));
                return;
            }
            slot.fastReleaseLimit = fastReleaseLimit(slot);
            if (!sampled && state.hasWaiters()) {
                slot.flag(Slot.HAND_OFF);
            }
        }
        if (resetter != null && !slot.has(Slot.RETIRING) && (!limitReached || needsReset(resetter, slot))) {
            slot.resetting = true;
            try {
                resetter.reset(slot.connection);
            } catch (Throwable failure) {
                if (failure instanceof InterruptedException) {
                    Thread.currentThread().interrupt();
                }
                discard(slot, Damage.MAYBE_ALL);
                events.factoryFailed("reset", failure);
                return;
            }
            slot.resetting = false;
        }
        slot.release();
    }

    private static <C> boolean needsReset(ResettingConnectionFactory<C> resetter, Slot<C> slot) {
        try {
            return resetter.needsReset(slot.connection);
        } catch (Throwable unknown) {
            return true;
        }
    }

    private void endAfter(Throwable failure, Slot<C> slot) {
        Damage damage = judge(slot.connection, failure);
        if (damage == Damage.NONE) {
            release(slot, slot.fastReleaseWord());
        } else {
            discard(slot, damage);
        }
    }

    void distrustAll() {
        state.update(state.connections::distrustAll);
    }

    /** False also if the lease has ended. */
    boolean isStale(Lease<C> lease, Throwable failure) {
        try {
            return judge(lease.get(), failure) == Damage.MAYBE_ALL;
        } catch (IllegalStateException ended) {
            return false;
        }
    }

    Damage judge(C connection, Throwable failure) {
        try {
            if (!factory.isBroken(connection, failure)) {
                return Damage.NONE;
            }
            boolean stale = failure instanceof Exception && factory.isStale(connection, failure);
            return stale ? Damage.MAYBE_ALL : Damage.THIS_CONNECTION;
        } catch (Throwable alsoFailed) {
            events.factoryFailed("judge", alsoFailed);
            return Damage.THIS_CONNECTION;
        }
    }

    void discard(Slot<C> slot, Damage damage) {
        endSample(slot);
        state.update(() -> state.connections.discard(slot, CloseReason.BROKEN, damage));
    }

    private void endSample(Slot<C> slot) {
        Slot.Sample sample = slot.sample;
        if (sample != null) {
            slot.sample = null;
            if (sample.timed()) {
                events.used(scheduler.nanoTime() - sample.since());
            }
        }
    }

    IllegalStateException leaseEnded(boolean byBorrower) {
        return new IllegalStateException(
                byBorrower
                        ? this + ": this lease is closed"
                        : this + " has closed the connection of this lease, after drain-timeout or leak-threshold");
    }

    // The controls.

    @Override
    public String name() {
        return name;
    }

    @Override
    public String server() {
        return server;
    }

    @Override
    public PoolSettings settings() {
        return state.settings();
    }

    @Override
    public PoolStats stats() {
        return state.stats();
    }

    @Override
    public List<ConnectionPool<?>> pools() {
        return List.of(this);
    }

    @Override
    public List<HeldLease> holders() {
        return state.holders.holders();
    }

    @Override
    public boolean isAvailable() {
        return state.isAvailable();
    }

    @Override
    public void probe() {
        state.update(state.supply::probe);
    }

    @Override
    public void resize(int maxActive) {
        state.reconfigure(configured.withMaxActive(maxActive));
    }

    @Override
    public void reconfigure(PoolSettings settings) {
        configured = notNull(settings, "settings");
        state.reconfigure(settings);
    }

    @Override
    public void evictAll() {
        state.update(state.supply::evictAll);
    }

    @Override
    public CompletableFuture<Void> suspend() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        state.update(() -> state.lifecycle.suspend(() -> done.complete(null)));
        return done;
    }

    @Override
    public CompletableFuture<Void> resume() {
        Startup started = new Startup(this);
        Runnable ifClosed = () -> started.completeExceptionally(new PoolClosedException(this + " is closed"));
        state.update(() -> state.lifecycle.resume(started::finish, ifClosed));
        return started;
    }

    @Override
    public void addListener(PoolListener listener) {
        events.addListener(notNull(listener, "listener"));
    }

    @Override
    public void removeListener(PoolListener listener) {
        events.removeListener(listener);
    }

    @Override
    public CompletableFuture<Void> closeAsync(Duration drainTimeout) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        long timeout = Durations.nanos(notNegative(drainTimeout, "drain-timeout"));
        state.update(() -> state.lifecycle.close(timeout, () -> {
            state.update(state.lifecycle::stop);
            events.detachListeners();
            closeScheduler();
            done.complete(null);
        }));
        return done;
    }

    /**
     * An interrupt does not cut this short, which would abort borrowers; the deadline bounds it. A listener does not wait,
     * since the drain may be waiting for it.
     */
    @Override
    public void close(Duration drainTimeout) {
        CompletableFuture<Void> drained = closeAsync(drainTimeout);
        if (!EventQueue.isInListener()) {
            Futures.join(drained);
            closeScheduler(); // Again, because only a thread that is not the scheduler's can wait for its end.
        }
    }

    private void closeScheduler() {
        if (ownsScheduler) {
            scheduler.close();
        }
    }

    @Override
    public String toString() {
        return events.subject;
    }
}
