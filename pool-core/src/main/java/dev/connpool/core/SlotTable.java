package dev.connpool.core;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The slots of a pool, oldest first, and for each thread a hint at the one it used last. Reading takes no lock; adding
 * and removing need the pool's.
 *
 * <p>Hints are indexed by thread id instead of living in a {@code ThreadLocal}, so virtual threads are as fast as any
 * other and nothing stays on a thread. They are racy on purpose: a wrong hint only costs a scan.
 */
final class SlotTable<C> {
    private final @Nullable Slot<C>[] hints;
    private volatile Slot<C>[] slots = newArray(0);
    private long usesOfRemoved;

    SlotTable(int expectedSize) {
        hints = newArray(Integer.highestOneBit(Math.max(256, expectedSize * 4)));
    }

    @Nullable
    Slot<C> tryHinted() {
        Slot<C> slot = hints[hintIndex()];
        return slot != null && slot.tryBorrow() ? slot : null;
    }

    /** Scans from the oldest, so that under light load the youngest stay idle and expire. */
    @Nullable
    Slot<C> tryAny() {
        for (Slot<C> slot : slots) {
            if (slot.tryBorrow()) {
                return slot;
            }
        }
        return null;
    }

    void hint(Slot<C> slot) {
        hints[hintIndex()] = slot;
    }

    void forgetHints() {
        Arrays.fill(hints, null);
    }

    /** A snapshot, which the caller must not change. */
    Slot<C>[] all() {
        return slots;
    }

    int size() {
        return slots.length;
    }

    long totalUses() {
        return usesOfRemoved + Arrays.stream(slots).mapToLong(Slot::uses).sum();
    }

    void add(Slot<C> slot) {
        Slot<C>[] grown = Arrays.copyOf(slots, slots.length + 1);
        grown[slots.length] = slot;
        slots = grown;
    }

    /** False if it was removed before. */
    boolean remove(Slot<C> slot) {
        int index = Arrays.asList(slots).indexOf(slot);
        if (index < 0) {
            return false;
        }
        Slot<C>[] shrunk = Arrays.copyOf(slots, slots.length - 1);
        System.arraycopy(slots, index + 1, shrunk, index, shrunk.length - index);
        slots = shrunk;
        usesOfRemoved += slot.uses();
        forgetHints(); // or they would keep the closed connection from the garbage collector
        return true;
    }

    @SuppressWarnings("deprecation") // threadId() needs Java 19
    private int hintIndex() {
        return (int) Thread.currentThread().getId() & (hints.length - 1);
    }

    @SuppressWarnings("unchecked")
    private static <C> Slot<C>[] newArray(int length) {
        return (Slot<C>[]) new Slot<?>[length];
    }
}
