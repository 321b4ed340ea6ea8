package dev.connpool.core;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The connections that exist: it adopts, checks and closes them, and counts them against {@code max-active}. Every
 * method but {@link #settings} needs the pool's lock.
 */
final class Stock<C> implements Dispatcher.Supply<C> {
    final SlotTable<C> table;
    final Dispatcher<C> dispatcher;
    final FactoryCalls<Boolean> checks;
    final FactoryCalls<Boolean> closes;

    private final ConnectionFactory<C> factory;
    private final Scheduler clock;
    private final PoolEvents events;
    private final Runnable onChange;
    private volatile PoolSettings settings;
    private int unchecked;

    /** Connections to open although nobody waits for them. */
    int owed;

    /** When the server last passed an open or a check; a failed check winds it back. */
    long confirmedAt;

    /** {@code onChange} runs, under the lock, whenever a connection may have to be opened or checked. */
    Stock(
            ConnectionFactory<C> factory,
            PoolSettings settings,
            PoolLock lock,
            Scheduler clock,
            PoolEvents events,
            Runnable onChange) {
        this.factory = factory;
        this.settings = settings;
        this.clock = clock;
        this.events = events;
        this.onChange = onChange;
        this.table = new SlotTable<>(settings.maxActive());
        this.dispatcher = new Dispatcher<>(table, lock, clock, this);
        this.checks = new FactoryCalls<>(lock, clock, onChange);
        this.closes = new FactoryCalls<>(lock, clock, onChange);
        this.confirmedAt = clock.nanoTime();
    }

    PoolSettings settings() {
        return settings;
    }

    /** Slots that are lent, or could be at any moment without the pool's help. */
    int inService() {
        return table.size() - unchecked - checks.size();
    }

    /** A leaked connection does not count: it is never checked, so it says nothing about the server. */
    boolean hasLiveConnection() {
        return Stream.of(table.all()).anyMatch(slot -> !slot.history.leakReported);
    }

    int unchecked() {
        return unchecked;
    }

    /** How many uses a slot may have before its returns need care. */
    long plainUses() {
        if (factory instanceof ResettingConnectionFactory) {
            return 0;
        }
        return settings.maxUses().isPresent() ? settings.maxUses().getAsInt() : Long.MAX_VALUE;
    }

    /** Takes a new connection into the table and lends it, if anyone waits. */
    void adopt(C connection) {
        long now = clock.nanoTime();
        long lifetime = Durations.nanos(settings.maxLifetime());
        Slot<C> slot = new Slot<>(connection, plainUses(), dispatcher::onReturn);
        slot.history.unchangedSince = now;
        slot.history.expiresAt = now + lifetime - ThreadLocalRandom.current().nextLong(lifetime / 10 + 1);
        table.add(slot);
        offerConfirmed(slot);
    }

    private void offerConfirmed(Slot<C> slot) {
        confirmedAt = clock.nanoTime();
        slot.history.checkedAt = confirmedAt;
        // Its next borrow takes the lock once, and learns there whether it is timed or traced.
        slot.flag(Slot.WATCHED);
        if (Housekeeper.checksEveryBorrow(settings)) {
            slot.flag(Slot.SUSPECT);
            if (dispatcher.waiters() == 0) {
                setAside(slot);
                return;
            }
        }
        dispatcher.offer(slot);
    }

    @Override
    public void takeBack(Slot<C> slot) {
        if (slot.has(Slot.RETIRING)) {
            remove(slot);
        } else {
            setAside(slot);
        }
        onChange.run();
    }

    private void setAside(Slot<C> slot) {
        slot.history.unchecked = true;
        unchecked++;
    }

    private void takeFromAside(Slot<C> slot) {
        slot.history.unchecked = false;
        unchecked--;
    }

    /** Has a slot checked before it is lent again. */
    void suspect(Slot<C> slot) {
        slot.flag(Slot.SUSPECT);
        dispatcher.collect(slot);
    }

    void suspectAll() {
        for (Slot<C> slot : table.all()) {
            suspect(slot);
        }
    }

    /** Starts to check up to {@code most} unchecked slots, oldest first, and says how many. */
    int check(int most, Predicate<Slot<C>> which) {
        int started = 0;
        for (Slot<C> slot : table.all()) {
            if (started >= most || unchecked == 0) {
                break;
            }
            if (slot.history.unchecked && which.test(slot)) {
                check(slot);
                started++;
            }
        }
        return started;
    }

    private void check(Slot<C> slot) {
        takeFromAside(slot);
        slot.unflag(Slot.SUSPECT);
        checks.start(
                dispatcher.lastTicket(),
                () -> factory.isAlive(slot.connection),
                alive -> checked(slot, alive),
                failure -> checked(slot, false),
                late -> {});
    }

    private void checked(Slot<C> slot, boolean alive) {
        if (!alive) {
            confirmedAt = clock.nanoTime() - Durations.nanos(settings.keepalive());
            markRetiring(slot, CloseReason.DEAD);
            remove(slot);
            suspectAll();
        } else if (slot.has(Slot.RETIRING)) {
            remove(slot);
        } else {
            // Doubt cast during the check is dropped, or steady discards could keep every check from counting.
            slot.unflag(Slot.SUSPECT);
            offerConfirmed(slot);
        }
    }

    /** Closes a slot now if it is idle, and otherwise when its borrower or its check is done. */
    void retire(Slot<C> slot, CloseReason reason) {
        markRetiring(slot, reason);
        if (slot.history.unchecked) {
            takeFromAside(slot);
            remove(slot);
        } else if (slot.tryHold()) {
            remove(slot);
        }
    }

    void retireAll(CloseReason reason) {
        for (Slot<C> slot : table.all()) {
            retire(slot, reason);
        }
    }

    /** Closes the slot that the caller has borrowed. What broke one connection has often broken its siblings. */
    void endInUse(Slot<C> slot, CloseReason reason) {
        markRetiring(slot, reason);
        if (remove(slot) && reason == CloseReason.BROKEN) {
            suspectAll();
        }
    }

    /** Closes a connection under its borrower, if the lease seen at {@code activity} is still out. */
    void revoke(Slot<C> slot, long activity, CloseReason reason) {
        // The flag comes first: it keeps out a next borrower, who would lose the connection in the culprit's place.
        retire(slot, reason);
        if (slot.activity() == activity) {
            slot.flag(Slot.REVOKED);
            remove(slot);
        }
    }

    /**
     * Changes the limit. Idle slots keep what room the lent ones leave. If the lent ones alone are too many, all of them
     * retire, since whichever came back first could otherwise be lent again above the limit.
     */
    void resize(PoolSettings resized) {
        settings = resized;
        // One look at each slot, since borrowers come and go meanwhile.
        List<Slot<C>> lent = new ArrayList<>();
        List<Slot<C>> idle = new ArrayList<>();
        for (Slot<C> slot : table.all()) {
            (slot.isLent() ? lent : idle).add(slot);
        }
        int room = resized.maxActive() - lent.size();
        Stream<Slot<C>> surplus =
                room < 0 ? Stream.of(table.all()) : idle.stream().skip(room);
        surplus.forEach(slot -> retire(slot, CloseReason.SURPLUS));
    }

    int lent() {
        return (int) Stream.of(table.all()).filter(Slot::isLent).count();
    }

    private static void markRetiring(Slot<?> slot, CloseReason reason) {
        if (!slot.has(Slot.RETIRING)) {
            slot.history.closeReason = reason;
            slot.flag(Slot.RETIRING);
        }
    }

    /** Leaving the table happens once, which is why a connection is closed once. */
    private boolean remove(Slot<C> slot) {
        if (!table.remove(slot)) {
            return false;
        }
        CloseReason reason = slot.history.closeReason;
        boolean replace = switch (reason) {
            case BROKEN, MAX_USES, LEAKED -> true;
            case LIFETIME -> !slot.history.beingReplaced && slot.uses() > 0;
            default -> false;
        };
        owed += replace ? 1 : 0;
        close(slot.connection, reason);
        return true;
    }

    /** Closes a connection that is not in the table. It counts against the limit until that is done. */
    void close(C connection, CloseReason reason) {
        events.closed(reason);
        closes.start(
                0,
                () -> {
                    try {
                        factory.close(connection);
                    } catch (Exception e) {
                        events.factoryFailed("close", e);
                    }
                    return true;
                },
                done -> {},
                failure -> {},
                late -> {});
    }
}
