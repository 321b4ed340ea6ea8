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

    /** How many of the oldest slots the load has lately needed. As racy as the hints. */
    private int reach;

    SlotTable(int expectedSize) {
        hints = newArray(Integer.highestOneBit(Math.max(256, expectedSize * 4)));
    }

    @Nullable
    Slot<C> tryHinted() {
        Slot<C> slot = hints[hintIndex()];
        return slot != null && slot.tryBorrow() ? slot : null;
    }

    /**
     * Goes on from the hinted slot, where a thread with many leases out finds the one that came back first. Past the
     * reach it starts again at the oldest, so that under light load the youngest stay idle and expire.
     */
    @Nullable
    Slot<C> tryAny() {
        Slot<C>[] all = slots;
        Slot<C> hinted = hints[hintIndex()];
        int end = Math.min(reach, all.length);
        for (int i = hinted == null ? end : hinted.index + 1; i < end; i++) {
            if (all[i].tryBorrow()) {
                return all[i];
            }
        }
        for (int i = 0; i < all.length; i++) {
            if (all[i].tryBorrow()) {
                if (i >= end) {
                    reach = i + 1;
                }
                return all[i];
            }
        }
        return null;
    }

    void hint(Slot<C> slot) {
        hints[hintIndex()] = slot;
    }

    void forgetHints() {
        Arrays.fill(hints, null);
        reach = 0;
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
        slot.index = slots.length;
        grown[slot.index] = slot;
        slots = grown;
    }

    /** False if it was removed before. */
    boolean remove(Slot<C> slot) {
        int index = Arrays.asList(slots).indexOf(slot);
        if (index < 0) {
            return false;
        }
        Slot<C>[] shrunk = Arrays.copyOf(slots, slots.length - 1);
        for (int i = index; i < shrunk.length; i++) {
            shrunk[i] = slots[i + 1];
            shrunk[i].index = i;
        }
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
