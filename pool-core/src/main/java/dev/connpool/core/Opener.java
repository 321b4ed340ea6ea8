package dev.connpool.core;

import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Decides, after every event, what to check and open for the waiters and the minimum, and when to tell waiters that the
 * server is gone. Every method but {@link #isAvailable} needs the pool's lock.
 */
final class Opener<C> {
    /** Borrowers rely for this long on a call that was not made for them; then the pool tries something else too. */
    static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** In an outage, an open that hangs for this long holds back neither the next probe nor the waiters' answer. */
    private static final long HUNG_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Opens that ignore both their deadline and an interrupt each pin a thread; this many beyond the limit may. */
    static final int SPARE_STUCK_OPENS = 256;

    final FactoryCalls<C> opens;
    final Backoff backoff;

    private final ConnectionFactory<C> factory;
    private final Stock<C> stock;
    private final Dispatcher<C> dispatcher;
    private final PoolLock lock;
    private final Scheduler clock;
    private final PoolEvents events;
    private FactoryCalls.@Nullable Call probe;
    private long failingSince;
    private long successes;
    private long evictions;
    private long lastTicketGivenUp = -1;
    private boolean stopped;
    private volatile boolean available = true;

    Opener(
            ConnectionFactory<C> factory,
            Stock<C> stock,
            PoolLock lock,
            Scheduler clock,
            PoolEvents events,
            Runnable onChange) {
        this.factory = factory;
        this.stock = stock;
        this.dispatcher = stock.dispatcher;
        this.lock = lock;
        this.clock = clock;
        this.events = events;
        this.opens = new FactoryCalls<>(lock, clock, onChange);
        this.backoff = new Backoff(clock.nanoTime());
    }

    boolean isAvailable() {
        return available;
    }

    void stop() {
        stopped = true;
        available = false;
    }

    /** How many more connections {@code max-active} allows. */
    int room() {
        return stock.settings().maxActive() - stock.table.size() - opens.size() - stock.closes.size();
    }

    /** A waiter has left unserved, so the calls made before now are no longer counted on. */
    void gaveUp() {
        lastTicketGivenUp = dispatcher.lastTicket();
    }

    /** Opens in flight may have read the old address or credentials, so what they bring is not kept. */
    void outdateOpens() {
        evictions++;
        opens.running().forEach(open -> open.outdated = true);
    }

    void replenish() {
        if (stopped) {
            return;
        }
        if (stock.unchecked() > 0 || room() > 0) {
            supply(clock.nanoTime());
        } else if (stock.closes.size() == 0) {
            stock.owed = 0;
        }
        available = !backoff.isFailing() || stock.hasLiveConnection();
        if (!available && !mayStillOpen()) {
            dispatcher.refuse(waiter -> true, Refusal.UNAVAILABLE);
        }
    }

    private void supply(long now) {
        int unserved = dispatcher.waiters() - callsCountedOn(now);
        // Where one check hangs the next will too, as behind a firewall that has dropped them all.
        boolean openInstead = room() > 0
                && !backoff.isFailing()
                && stock.checks.running().stream().anyMatch(check -> now - check.startedAt >= PATIENCE_NANOS);
        unserved -= stock.check(openInstead ? unserved - room() : unserved, slot -> true);
        if (!backoff.isFailing()) {
            for (int wanted = Math.max(unserved, stock.owed); wanted > 0 && room() > 0; wanted--) {
                open(false, () -> {});
            }
        } else if (room() > 0 && mayProbe(now)) {
            probe = open(stock.owed == 0 && stock.hasLiveConnection(), () -> {});
            replenishIn(PATIENCE_NANOS);
        }
    }

    /** Calls in flight that waiters can expect a connection from. */
    private int callsCountedOn(long now) {
        Waiter<C> head = dispatcher.head();
        if (head == null) {
            return 0;
        }
        int count = 0;
        for (FactoryCalls.Call open : opens.running()) {
            count += !open.outdated && (open.ticket >= head.ticket || isPromising(open, now)) ? 1 : 0;
        }
        for (FactoryCalls.Call check : stock.checks.running()) {
            count += isPromising(check, now) ? 1 : 0;
        }
        return count;
    }

    private boolean isPromising(FactoryCalls.Call call, long now) {
        return now - call.startedAt < PATIENCE_NANOS && call.ticket > lastTicketGivenUp;
    }

    private boolean mayProbe(long now) {
        return !isProbing(HUNG_NANOS) && backoff.mayProbe(now, dispatcher.waiters() > 0 ? dispatcher.lastTicket() : 0);
    }

    private boolean mayStillOpen() {
        boolean earlierOpensMaySucceed = clock.nanoTime() - failingSince < HUNG_NANOS
                && opens.running().stream().anyMatch(open -> open != probe);
        return earlierOpensMaySucceed || isProbing(PATIENCE_NANOS);
    }

    private boolean isProbing(long withinNanos) {
        return probe != null && opens.running().contains(probe) && clock.nanoTime() - probe.startedAt < withinNanos;
    }

    private void replenishIn(long delayNanos) {
        Future<?> unused = lock.runLater(delayNanos, this::replenish);
    }

    /**
     * Starts an open, for which there must be room.
     *
     * @param onlyToTest closes the connection again unless someone waits for it
     * @param whenEnded runs under the lock, whatever the outcome
     */
    FactoryCalls.Call open(boolean onlyToTest, Runnable whenEnded) {
        long startedAt = clock.nanoTime();
        long successesAtStart = successes;
        long evictionsAtStart = evictions;
        boolean isProbe = backoff.isFailing();
        stock.owed = Math.max(0, stock.owed - 1);
        return opens.start(
                dispatcher.lastTicket(),
                this::callFactory,
                connection -> {
                    opened(connection, startedAt, onlyToTest, evictions != evictionsAtStart);
                    whenEnded.run();
                },
                failure -> {
                    failed(failure, isProbe, successes != successesAtStart || evictions != evictionsAtStart);
                    whenEnded.run();
                },
                connection -> opened(connection, startedAt, onlyToTest, evictions != evictionsAtStart));
    }

    private C callFactory() throws Exception {
        int stuck = opens.stuck();
        if (stuck >= stock.settings().maxActive() + SPARE_STUCK_OPENS) {
            throw new IllegalStateException(
                    stuck + " earlier opens have not returned; give the factory a connect timeout");
        }
        return Objects.requireNonNull(factory.open(), "the factory returned null");
    }

    private void opened(C connection, long startedAt, boolean onlyToTest, boolean evicted) {
        successes++;
        stock.confirmedAt = clock.nanoTime();
        events.opened(stock.confirmedAt - startedAt);
        if (backoff.isFailing()) {
            backoff.succeeded();
            events.cameBack();
        }
        if (stopped) {
            stock.close(connection, CloseReason.SHUTDOWN);
        } else if (evicted) {
            stock.close(connection, CloseReason.EVICTED);
        } else if (room() <= 0) {
            stock.close(connection, CloseReason.SURPLUS);
        } else if (onlyToTest && dispatcher.waiters() == 0) {
            stock.close(connection, CloseReason.IDLE);
        } else {
            stock.adopt(connection);
        }
    }

    /** {@code outdated} means that another open has succeeded since this one began, or the pool was evicted. */
    private void failed(Throwable failure, boolean isProbe, boolean outdated) {
        backoff.note(failure);
        boolean first = !backoff.isFailing();
        if (stopped || outdated || !(first || isProbe)) {
            return;
        }
        long now = clock.nanoTime();
        replenishIn(backoff.failed(now, dispatcher.lastTicket()));
        stock.owed = 0;
        dispatcher.refuse(waiter -> waiter.impatient, Refusal.UNAVAILABLE);
        if (first) {
            failingSince = now;
            events.wentDown(failure, now);
            // Health is down only once nothing is alive, so find out now.
            stock.suspectAll();
            stock.check(Integer.MAX_VALUE, slot -> true);
        }
    }
}
