package dev.connpool.core.internal;

import dev.connpool.core.internal.util.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The waiters in arrival order. They are linked through their own fields, so that one can leave from the middle in
 * constant time. Every method but {@link #isEmpty} needs the pool's lock.
 */
final class WaitQueue<C> {
    /**
     * Threads watch their own deadlines, but futures need the pool to. Nearly all futures expire in arrival order, from
     * {@link #firstInOrder} on. These are the others.
     */
    private final TreeSet<Waiter<C>> outOfOrder = new TreeSet<>((first, second) -> first.deadline == second.deadline
            ? Long.compare(first.ticket, second.ticket)
            : Long.signum(first.deadline - second.deadline));

    private @Nullable Waiter<C> head;
    private @Nullable Waiter<C> tail;
    private @Nullable Waiter<C> firstInOrder;
    private long lastDeadlineInOrder;
    private int size;
    private int noWaitCount;
    private int withOtherServers;
    private long lastTicket;

    /** No waiter's {@link Waiter#outageLimit} is less. */
    private long leastOutageLimit = Durations.NEVER;

    private long ticketWhenEmpty;
    private long servedSinceEmpty;
    private long waits;
    private double waitNanos;
    private volatile boolean empty = true;

    boolean isEmpty() {
        return empty;
    }

    /** Without the lock it is an estimate. */
    int size() {
        return size;
    }

    boolean hasNoWait() {
        return noWaitCount > 0;
    }

    int withNoOtherServer() {
        return size - withOtherServers;
    }

    /** Finds the waiters for whom an outage has lasted too long, and returns the length at which the next one's has. */
    long findOutlasted(long outage, Consumer<Waiter<C>> refuse) {
        if (outage >= leastOutageLimit) {
            long least = Durations.NEVER;
            for (Waiter<C> waiter : all()) {
                if (outage >= waiter.outageLimit) {
                    refuse.accept(waiter);
                } else {
                    least = Math.min(least, waiter.outageLimit);
                }
            }
            leastOutageLimit = least;
        }
        return leastOutageLimit;
    }

    /** The ticket of the last waiter to have arrived. */
    long lastTicket() {
        return lastTicket;
    }

    long arrivedSinceEmpty() {
        return lastTicket - ticketWhenEmpty;
    }

    long servedSinceEmpty() {
        return servedSinceEmpty;
    }

    /** How many were served after waiting, ever. */
    long waits() {
        return waits;
    }

    Duration waitTime() {
        return Duration.ofSeconds((long) (waitNanos / 1e9), (long) (waitNanos % 1e9));
    }

    /** The waiter to serve next. One that an {@link Error} has left behind is dropped here. */
    @Nullable
    Waiter<C> head() {
        while (head != null && (head.abandoned || head.isAnswered())) {
            remove(head);
        }
        return head;
    }

    /** The future with the earliest deadline. */
    @Nullable
    Waiter<C> firstToExpire() {
        Waiter<C> other = outOfOrder.isEmpty() ? null : outOfOrder.first();
        return other == null || (firstInOrder != null && firstInOrder.deadline - other.deadline <= 0)
                ? firstInOrder
                : other;
    }

    /** A copy, for loops that answer waiters. */
    List<Waiter<C>> all() {
        List<Waiter<C>> all = new ArrayList<>(size);
        for (Waiter<C> waiter = head; waiter != null; waiter = waiter.next) {
            all.add(waiter);
        }
        return all;
    }

    void add(Waiter<C> waiter) {
        if (empty) {
            ticketWhenEmpty = lastTicket;
            servedSinceEmpty = 0;
        }
        waiter.ticket = ++lastTicket;
        if (waiter instanceof FutureWaiter) {
            waiter.expiresInOrder = firstInOrder == null || waiter.deadline - lastDeadlineInOrder >= 0;
            if (waiter.expiresInOrder) {
                firstInOrder = firstInOrder == null ? waiter : firstInOrder;
                lastDeadlineInOrder = waiter.deadline;
            } else {
                outOfOrder.add(waiter);
            }
        }
        leastOutageLimit = Math.min(leastOutageLimit, waiter.outageLimit);
        withOtherServers += waiter.hasOtherServers ? 1 : 0;
        waiter.previous = tail;
        if (tail == null) {
            head = waiter;
            empty = false;
        } else {
            tail.next = waiter;
        }
        tail = waiter;
        size++;
        noWaitCount += waiter.noWait ? 1 : 0;
    }

    void moveToFront(Waiter<C> waiter) {
        if (waiter.previous != null) {
            unlink(waiter);
            waiter.next = head;
            Objects.requireNonNull(head).previous = waiter;
            head = waiter;
        }
    }

    /** Lends a reserved slot to a waiter. */
    void serve(Waiter<C> waiter, Slot<C> slot, long now, boolean waited) {
        waiter.waited = waited;
        waiter.answeredAt = now;
        servedSinceEmpty++;
        if (waited) {
            waits++;
            waitNanos += (double) (now - waiter.arrivedAt);
        }
        slot.borrowedBy(waiter.thread);
        slot.lend();
        slot.recipient = waiter;
        waiter.slot = slot;
        remove(waiter);
    }

    /** Refuses a waiter, unless it has an answer already. */
    void refuse(Waiter<C> waiter, AcquireFailure failure) {
        if (!waiter.isAnswered()) {
            waiter.failure = failure;
        }
        remove(waiter);
    }

    private void remove(Waiter<C> waiter) {
        if (waiter == firstInOrder) {
            do {
                firstInOrder = firstInOrder.next;
            } while (firstInOrder != null && !firstInOrder.expiresInOrder);
        } else if (waiter instanceof FutureWaiter && !waiter.expiresInOrder) {
            outOfOrder.remove(waiter);
        }
        if (waiter.previous == null && head != waiter) {
            return;
        }
        unlink(waiter);
        withOtherServers -= waiter.hasOtherServers ? 1 : 0;
        noWaitCount -= waiter.noWait ? 1 : 0;
        if (--size == 0) {
            empty = true;
        }
    }

    private void unlink(Waiter<C> waiter) {
        Waiter<C> previous = waiter.previous;
        Waiter<C> next = waiter.next;
        if (previous == null) {
            head = next;
        } else {
            previous.next = next;
        }
        if (next == null) {
            tail = previous;
        } else {
            next.previous = previous;
        }
        waiter.previous = null;
        waiter.next = null;
    }
}
