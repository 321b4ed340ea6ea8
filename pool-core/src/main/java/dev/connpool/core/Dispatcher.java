package dev.connpool.core;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The queue of waiters, and the rule for who gets a slot next. Methods need the pool's lock unless they say otherwise.
 *
 * <p>While anyone waits, every slot is {@link Slot#WANTED}, which bars the lock-free borrow and sends each return here,
 * to the head of the queue. Alone, that would cost a thread switch for each borrow. So a waiter that wakes with a slot
 * gets a <em>turn</em>: the flag is lifted until the present <em>round</em> ends, and meanwhile the slot can be returned
 * and retaken at full speed.
 *
 * <p>The invariant: if the queue is not empty, each slot is held by the pool, or wanted, or in a turn whose end is
 * scheduled.
 */
final class Dispatcher<C> {
    static final long ROUND_NANOS = 400_000;

    /** Behind a long queue rounds get shorter, so that the turns ahead of a waiter add up to about this. */
    private static final long TURNS_AHEAD_NANOS = 20_000_000;

    private static final long SHORTEST_ROUND_NANOS = 50_000;

    /** Turns are wasted on long holds and on borrowers that do not come back, so after such a round they pause. */
    static final long PAUSE_NANOS = 32 * ROUND_NANOS;

    /** A turn with this many borrows has paid for itself, even if its slot is found idle. */
    private static final int WORTHWHILE_USES = 16;

    private final ArrayDeque<Waiter<C>> queue = new ArrayDeque<>();
    private final List<Turn<C>> turns = new ArrayList<>();
    private final SlotTable<C> table;
    private final PoolLock lock;
    private final Scheduler clock;
    private final Supply<C> supply;
    private long lastTicket;
    private long turnsResumeAt;
    private volatile boolean anyWaiting;

    /** Where slots that cannot be lent as they are go. */
    interface Supply<C> {
        /** Takes a held slot that is suspect or retiring. */
        void takeBack(Slot<C> slot);
    }

    private record Turn<C>(Slot<C> slot, long usesAtStart) {}

    Dispatcher(SlotTable<C> table, PoolLock lock, Scheduler clock, Supply<C> supply) {
        this.table = table;
        this.lock = lock;
        this.clock = clock;
        this.supply = supply;
        this.turnsResumeAt = clock.nanoTime();
    }

    /** Where a flagged slot reports that it is idle. It takes the lock itself. */
    void onReturn(Slot<C> slot) {
        lock.run(() -> collect(slot));
    }

    /** Needs no lock. */
    boolean anyWaiting() {
        return anyWaiting;
    }

    int waiters() {
        return queue.size();
    }

    @Nullable
    Waiter<C> head() {
        return queue.peek();
    }

    long lastTicket() {
        return lastTicket;
    }

    /** Queues a borrower, who may be answered before this returns. */
    void enqueue(Waiter<C> waiter) {
        waiter.ticket = ++lastTicket;
        queue.add(waiter);
        if (queue.size() > 1) {
            return;
        }
        anyWaiting = true;
        for (Slot<C> slot : table.all()) {
            slot.flag(Slot.WANTED);
            collect(slot);
            if (queue.isEmpty()) {
                // The flags set so far cost each slot one more visit here, which lifts them.
                return;
            }
        }
    }

    /** Takes a waiter out of the queue with a refusal, unless it has an answer already. */
    void withdraw(Waiter<C> waiter, Refusal refusal) {
        if (!waiter.isAnswered()) {
            // Refusals leave from the tail and timeouts from near the head; neither should walk a long queue.
            if (queue.peekLast() == waiter) {
                queue.removeLast();
            } else {
                queue.remove(waiter);
            }
            anyWaiting = !queue.isEmpty();
            waiter.refusal = refusal;
        }
    }

    void refuse(Predicate<Waiter<C>> which, Refusal refusal) {
        for (Waiter<C> waiter : queue) {
            if (which.test(waiter)) {
                waiter.refusal = refusal;
                lock.afterUnlock(waiter::wake);
            }
        }
        queue.removeIf(Waiter::isAnswered);
        anyWaiting = !queue.isEmpty();
    }

    /** Acts on the flags of a slot if it is idle, and says whether it was. If it is lent, its return comes here. */
    boolean collect(Slot<C> slot) {
        if (!slot.tryHold()) {
            return false;
        }
        if (slot.has(Slot.SUSPECT | Slot.RETIRING)) {
            supply.takeBack(slot);
        } else {
            offer(slot);
        }
        return true;
    }

    /** Lends a sound, held slot to the head of the queue, or makes it idle. */
    void offer(Slot<C> slot) {
        Waiter<C> head = queue.poll();
        if (queue.isEmpty()) {
            anyWaiting = false;
            slot.unflag(Slot.WANTED);
        } else {
            slot.flag(Slot.WANTED);
        }
        if (head == null) {
            slot.makeIdle();
        } else {
            slot.lend();
            head.slot = slot;
            lock.afterUnlock(head::wake);
        }
    }

    /** Called by a waiter that has woken with a slot, so that waking up does not eat into its turn. */
    void startTurn(Slot<C> slot, long now) {
        if (queue.isEmpty() || now - turnsResumeAt < 0) {
            return;
        }
        slot.unflag(Slot.WANTED);
        turns.add(new Turn<>(slot, slot.uses()));
        if (turns.size() == 1) {
            long round = Math.min(ROUND_NANOS, TURNS_AHEAD_NANOS * table.size() / queue.size());
            Future<?> unused = lock.runLater(Math.max(SHORTEST_ROUND_NANOS, round), this::endRound);
        }
    }

    private void endRound() {
        int wasted = 0;
        long retaken = 0;
        for (Turn<C> turn : turns) {
            if (queue.isEmpty()) {
                break;
            }
            long uses = turn.slot.uses() - turn.usesAtStart;
            retaken += uses;
            turn.slot.flag(Slot.WANTED);
            if (collect(turn.slot) && uses < WORTHWHILE_USES) {
                wasted++;
            }
        }
        if (retaken == 0 || wasted * 4 > turns.size()) {
            turnsResumeAt = clock.nanoTime() + PAUSE_NANOS;
        }
        turns.clear();
    }
}
