package dev.connpool.core;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The pool as its callers see it, and all that runs on their threads: borrowing, waiting and returning. */
final class SlotPool<C> implements ConnectionPool<C> {
    private final SlotTable<C> table;
    private final Engine<C> engine;
    private final ConnectionFactory<C> factory;
    private final Scheduler scheduler;
    private final PoolSettings original;
    private final Duration maxWait;
    private final String name;
    private final String server;

    /** Takes over the claim on the scheduler. Nothing is opened until {@link #start}. */
    SlotPool(String name, String server, ConnectionFactory<C> factory, PoolSettings settings, Scheduler scheduler) {
        this.name = name;
        this.factory = factory;
        this.original = settings;
        this.maxWait = settings.maxWait();
        this.scheduler = scheduler;
        this.server = Secrets.mask(server);
        this.engine = new Engine<>(this, name, this.server, factory, settings, scheduler);
        this.table = engine.table;
    }

    static <C> SlotPool<C> create(
            String name, ConnectionFactory<C> factory, PoolSettings settings, Scheduler scheduler) {
        SlotPool<C> pool;
        try {
            pool = new SlotPool<>(
                    Objects.requireNonNull(name, "name"),
                    Objects.requireNonNull(factory, "factory").server(),
                    factory,
                    Objects.requireNonNull(settings, "settings"),
                    scheduler);
        } catch (RuntimeException e) {
            scheduler.release();
            throw e;
        }
        pool.start(settings.required());
        pool.awaitStart();
        if (settings.required() && !pool.hasReachedServer()) {
            PoolException failure = pool.requiredButUnreachable();
            pool.close(Duration.ZERO);
            throw failure;
        }
        return pool;
    }

    /** {@code testServer} opens a connection even if {@code init-size} is zero, and closes it again. */
    void start(boolean testServer) {
        engine.start(testServer);
    }

    void awaitStart() {
        engine.started.join();
    }

    boolean hasReachedServer() {
        return stats().opened() > 0;
    }

    PoolException requiredButUnreachable() {
        Throwable cause = stats().lastFailure().orElse(null);
        return new PoolUnavailableException(
                engine.events.subject + " cannot reach its server, and required is set"
                        + (cause == null ? "" : ": " + PoolEvents.describe(cause)),
                cause);
    }

    @Override
    public Lease<C> acquire() {
        return new SlotLease<>(this, borrow(maxWait));
    }

    @Override
    public Lease<C> acquire(Duration maxWait) {
        return new SlotLease<>(this, borrow(PoolSettings.notNegative("max-wait", maxWait)));
    }

    @Override
    public Optional<Lease<C>> tryAcquire() {
        Slot<C> slot = table.tryHinted();
        if (slot == null) {
            slot = search(Duration.ZERO, true);
        }
        return slot == null ? Optional.empty() : Optional.of(new SlotLease<>(this, slot));
    }

    @Override
    public <R extends @Nullable Object, E extends Exception> R execute(ConnectionCallback<C, R, E> callback) throws E {
        return executeOn(borrow(maxWait), callback);
    }

    <R extends @Nullable Object, E extends Exception> R executeOn(Slot<C> slot, ConnectionCallback<C, R, E> callback)
            throws E {
        R result;
        try {
            result = callback.apply(slot.connection);
        } catch (Throwable failure) {
            endAfter(failure, slot);
            throw failure;
        }
        giveBack(slot, slot.plainReturn());
        return result;
    }

    private void endAfter(Throwable failure, Slot<C> slot) {
        if (isBroken(slot, failure)) {
            discard(slot);
        } else {
            giveBack(slot, slot.plainReturn());
        }
    }

    boolean isBroken(Slot<C> slot, Throwable failure) {
        try {
            return factory.isBroken(slot.connection, failure);
        } catch (Throwable alsoFailed) {
            engine.events.factoryFailed("judge", alsoFailed);
            return true;
        }
    }

    Slot<C> borrow(Duration wait) {
        Slot<C> slot = table.tryHinted();
        return slot != null ? slot : Objects.requireNonNull(search(wait, false));
    }

    /** Null only if every connection is lent and the caller prefers that to an exception. */
    private @Nullable Slot<C> search(Duration wait, boolean nullIfAllLent) {
        Slot<C> slot = engine.anyWaiting() ? null : table.tryAny();
        if (slot == null) {
            Waiter<C> waiter = await(wait);
            slot = waiter.slot;
            if (slot == null) {
                Refusal refusal = Objects.requireNonNull(waiter.refusal);
                if (nullIfAllLent && refusal == Refusal.ALL_LENT) {
                    return null;
                }
                throw refused(refusal, wait);
            }
            watchIfAsked(slot);
        }
        table.hint(slot);
        return slot;
    }

    private Waiter<C> await(Duration wait) {
        Waiter<C> waiter = new Waiter<>(scheduler.nanoTime(), wait.isZero());
        if (!engine.admit(waiter)) {
            return waiter;
        }
        long deadline = waiter.arrivedAt + Durations.nanos(limitOf(wait));
        long now = waiter.arrivedAt;
        while (!waiter.isAnswered()) {
            if (Thread.currentThread().isInterrupted()) {
                engine.giveUp(waiter, Refusal.INTERRUPTED);
            } else if (now - deadline >= 0) {
                engine.giveUp(waiter, Refusal.TIMED_OUT);
            } else {
                scheduler.parkUntil(deadline);
                now = scheduler.nanoTime();
            }
        }
        Slot<C> slot = waiter.slot;
        if (slot != null) {
            engine.events.waited(now - waiter.arrivedAt);
            engine.startTurn(slot, now);
        }
        return waiter;
    }

    private Duration limitOf(Duration wait) {
        return wait.isZero() ? original.openTimeout() : wait;
    }

    private PoolException refused(Refusal refusal, Duration wait) {
        PoolException exception = engine.explain(refusal, limitOf(wait));
        if (exception instanceof PoolTimeoutException) {
            engine.events.timedOut();
        }
        return exception;
    }

    private void watchIfAsked(Slot<C> slot) {
        if (slot.has(Slot.WATCHED)) {
            boolean tracing = engine.isTracing();
            if (!tracing) {
                slot.unflag(Slot.WATCHED);
            }
            slot.watch = new Slot.Watch(scheduler.nanoTime(), tracing ? new Throwable() : null);
            slot.plainUses = 0;
        }
    }

    void giveBack(Slot<C> slot, long plainReturn) {
        if (plainReturn != Slot.NOT_PLAIN) {
            slot.release(plainReturn);
        } else if (prepareReturn(slot)) {
            slot.release();
        }
    }

    /** False if the connection was closed instead. */
    private boolean prepareReturn(Slot<C> slot) {
        endWatch(slot);
        if (original.maxUses().isPresent() && slot.uses() >= original.maxUses().getAsInt()) {
            engine.endInUse(slot, CloseReason.MAX_USES);
            return false;
        }
        if (factory instanceof ResettingConnectionFactory<C> resetter && !slot.has(Slot.RETIRING)) {
            slot.resetting = true;
            try {
                resetter.reset(slot.connection);
            } catch (Throwable failure) {
                if (failure instanceof InterruptedException) {
                    Thread.currentThread().interrupt();
                }
                discard(slot);
                engine.events.factoryFailed("reset", failure);
                return false;
            }
            slot.resetting = false;
        }
        return true;
    }

    private void endWatch(Slot<C> slot) {
        Slot.Watch watch = slot.watch;
        if (watch != null) {
            slot.watch = null;
            slot.plainUses = engine.plainUses();
            engine.events.used(scheduler.nanoTime() - watch.since());
        }
    }

    void discard(Slot<C> slot) {
        endWatch(slot);
        engine.endInUse(slot, CloseReason.BROKEN);
    }

    IllegalStateException leaseEnded(boolean byBorrower) {
        String subject = engine.events.subject;
        return new IllegalStateException(
                byBorrower
                        ? subject + ": this lease is closed"
                        : subject + " has closed the connection of this lease, after drain-timeout or leak-threshold");
    }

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
        return engine.settings();
    }

    @Override
    public PoolStats stats() {
        return engine.stats();
    }

    @Override
    public List<ConnectionPool<?>> pools() {
        return List.of(this);
    }

    @Override
    public boolean isAvailable() {
        return engine.isAvailable();
    }

    @Override
    public void resize(int maxActive) {
        engine.resize(original.resized(maxActive));
    }

    @Override
    public void evictAll() {
        engine.evictAll();
    }

    @Override
    public void addListener(PoolListener listener) {
        engine.events.addListener(listener);
    }

    @Override
    public void removeListener(PoolListener listener) {
        engine.events.removeListener(listener);
    }

    @Override
    public void close(Duration drainTimeout) {
        beginClose(drainTimeout);
        engine.awaitDrain();
        detachListeners();
        scheduler.release();
    }

    /** Starts the drain without waiting for it. {@link #close} must follow. */
    void beginClose(Duration drainTimeout) {
        engine.beginDrain(Durations.nanos(PoolSettings.notNegative("drain-timeout", drainTimeout)));
    }

    /** As {@link #beginClose}, unless the pool is in use or has been since it counted {@code borrows}. */
    boolean beginCloseIfUnused(long borrows, Duration drainTimeout) {
        return engine.drainIfUnused(borrows, Durations.nanos(drainTimeout));
    }

    void detachListeners() {
        engine.events.detach();
    }

    @Override
    public String toString() {
        return engine.events.subject;
    }
}
