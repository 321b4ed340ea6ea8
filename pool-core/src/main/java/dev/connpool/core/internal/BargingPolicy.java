package dev.connpool.core.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * Decides when a returned connection may be retaken ahead of the queue, which is called barging.
 *
 * <p>Handing a connection to a waiter costs a thread switch, during which the connection does nothing. So once a
 * waiter has been served, its connection can be borrowed ahead of the queue until the pool's <em>barging window</em> closes.
 * The window is a multiple of the time that hand-offs are measured to take, which keeps their cost small, but is at most a
 * millisecond. A lease longer than the window is simply handed over when it ends.
 *
 * <p>Every method but {@link #handOffTook}, {@link #isPaused} and {@link #isWindowOpen} needs the pool's lock.
 */
final class BargingPolicy<C> {
    /** A window lasts this many hand-offs, so those take about 3% of a connection's time. */
    private static final int HAND_OFFS_IN_A_WINDOW = 32;

    /** Timers are not more exact than this. */
    static final long SHORTEST_WINDOW = TimeUnit.MICROSECONDS.toNanos(50);

    /**
     * On busy processors a hand-off takes long because the waiter queues for one. No processor is idle meanwhile, so a window
     * that grew with that time would lengthen every wait and gain nothing.
     */
    private static final long LONGEST_WINDOW = TimeUnit.MILLISECONDS.toNanos(1);

    /** The windows ahead of the last waiter may add up to this fraction of its deadline. */
    private static final int DEADLINE_PER_DELAY = 20;

    /** After a window that was of no use, the first pause is this many windows long. It then doubles. */
    private static final int WINDOWS_IN_A_PAUSE = 32;

    private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(1);

    /** A slot that was retaken this often has paid for its window, even if it is idle at the end. */
    private static final int WORTHWHILE_RETAKES = 16;

    private final List<Barger<C>> bargers = new ArrayList<>();
    private long windowNanos;
    private long pauseNanos;
    private volatile long pausedUntil;
    private volatile boolean windowOpen;

    /** A moving average. Racy on purpose: a lost sample does no harm. */
    private volatile long handOffNanos;

    private record Barger<C>(Slot<C> slot, long usesAtStart) {}

    BargingPolicy(long now) {
        pausedUntil = now;
    }

    /** A thread woke this long after it was given a connection. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void handOffTook(long nanos) {
        // One thread that was off the processor for long must not decide the average.
        long sample = Math.max(0, Math.min(nanos, 4 * handOffNanos + 10_000));
        handOffNanos += (sample - handOffNanos) / 32;
    }

    boolean isPaused(long now) {
        return now - pausedUntil < 0;
    }

    boolean isWindowOpen() {
        return windowOpen;
    }

    /** How long a window that opens now should last. */
    long windowNanos(int waiters, int connections, long maxWaitNanos) {
        long affordable =
                Math.min(maxWaitNanos, TimeUnit.SECONDS.toNanos(5)) / DEADLINE_PER_DELAY * connections / waiters;
        long wanted = Math.min(HAND_OFFS_IN_A_WINDOW * handOffNanos, LONGEST_WINDOW);
        windowNanos = Math.max(SHORTEST_WINDOW, Math.min(wanted, affordable));
        return windowNanos;
    }

    /** Lets a slot be retaken until the window closes. */
    void admit(Slot<C> slot) {
        bargers.add(new Barger<>(slot, slot.uses()));
        windowOpen = true;
        slot.unflag(Slot.HAND_OFF);
    }

    /**
     * Closes the window. If its slots stood idle while others waited, or were never retaken, borrowers do not come straight
     * back, and the pool is a plain queue for a while.
     *
     * @param handOff ends barging on a slot, and says whether it found the slot idle and gave it to a waiter
     */
    void closeWindow(long now, Predicate<Slot<C>> handOff) {
        windowOpen = false;
        int wasted = 0;
        long allRetakes = 0;
        for (Barger<C> barger : bargers) {
            long retakes = barger.slot.uses() - barger.usesAtStart;
            allRetakes += retakes;
            wasted += handOff.test(barger.slot) && retakes < WORTHWHILE_RETAKES ? 1 : 0;
        }
        if (bargers.isEmpty()) {
            return;
        }
        if (wasted * 4 > bargers.size()) {
            pauseNanos = Math.min(LONGEST_PAUSE, Math.max(WINDOWS_IN_A_PAUSE * windowNanos, 2 * pauseNanos));
            pausedUntil = now + pauseNanos;
        } else if (allRetakes == 0) {
            // This window cost only its timer, so there is no need to pause for ever longer.
            pausedUntil = now + WINDOWS_IN_A_PAUSE * windowNanos;
        } else {
            pauseNanos = 0;
        }
        bargers.clear();
    }
}
