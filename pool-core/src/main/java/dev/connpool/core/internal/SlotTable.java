package dev.connpool.core.internal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The slots of a pool, and for each thread a hint at the one it used last. Borrowing takes no lock; all else needs the
 * pool's. A borrower may miss a slot that is being moved, and then finds it under the lock.
 *
 * <p>Hints are indexed by thread id instead of living in a {@code ThreadLocal}, so virtual threads are as fast as any
 * other and nothing stays on a thread. They are racy on purpose: a wrong hint only costs a scan.
 */
@SuppressWarnings("ReferenceEquality") // A slot equals only itself.
final class SlotTable<C> {
    private final @Nullable Slot<C>[] hints;
    private volatile @Nullable Slot<C>[] slots = newArray(8);
    private volatile int size;
    private long usesOfRemoved;

    /** How many of the first slots the load has lately needed. As racy as the hints. */
    private int recentlyNeeded;

    SlotTable(int expectedSize) {
        hints = newArray(Integer.highestOneBit(Math.max(256, expectedSize * 4)));
    }

    /** Borrows the slot that this thread used last, unless it has one of the {@code blockingFlags}. */
    @Nullable
    Slot<C> tryHinted(long blockingFlags) {
        Slot<C> slot = hints[hintIndex()];
        return slot != null && slot.tryBorrow(blockingFlags) ? slot : null;
    }

    /**
     * Goes on from the hinted slot, where a thread with many leases out finds the one that came back first. Then it starts
     * again at the first, so that under light load the last ones stay idle and expire.
     */
    @Nullable
    Slot<C> tryAny() {
        int count = size;
        Slot<C> hinted = hints[hintIndex()];
        Slot<C> slot = hinted == null ? null : tryBetween(hinted.index + 1, Math.min(recentlyNeeded, count));
        return slot != null ? slot : tryBetween(0, count);
    }

    private @Nullable Slot<C> tryBetween(int start, int end) {
        @Nullable Slot<C>[] all = slots;
        for (int i = start; i < end; i++) {
            Slot<C> slot = all[i];
            if (slot != null && slot.tryBorrow(Slot.NEEDS_POOL)) {
                return slot;
            }
        }
        return null;
    }

    void hint(Slot<C> slot) {
        int index = hintIndex();
        if (hints[index] != slot) {
            hints[index] = slot;
        }
        if (slot.index >= recentlyNeeded) {
            recentlyNeeded = slot.index + 1;
        }
    }

    void forgetHints() {
        Arrays.fill(hints, null);
        recentlyNeeded = stream()
                .filter(Slot::isInUse)
                .mapToInt(slot -> slot.index + 1)
                .max()
                .orElse(0);
    }

    int size() {
        return size;
    }

    Slot<C> get(int index) {
        return Objects.requireNonNull(slots[index]);
    }

    Stream<Slot<C>> stream() {
        return Arrays.stream(slots).takeWhile(Objects::nonNull);
    }

    /** A copy, for loops that remove slots. */
    List<Slot<C>> all() {
        return new ArrayList<>(Arrays.asList(slots).subList(0, size));
    }

    boolean contains(Slot<C> slot) {
        return slot.index < size && slots[slot.index] == slot;
    }

    int countInUse() {
        return countInUse(size);
    }

    /** Needs no lock, and skips the slots that the load has not needed. */
    int estimateInUse() {
        return countInUse(Math.min(recentlyNeeded, size));
    }

    private int countInUse(int end) {
        int count = 0;
        @Nullable Slot<C>[] all = slots;
        for (int i = 0; i < end; i++) {
            Slot<C> slot = all[i];
            count += slot != null && slot.isInUse() ? 1 : 0;
        }
        return count;
    }

    int countIdle() {
        return (int)
                stream().filter(slot -> !slot.isInUse() && !slot.isReserved()).count();
    }

    /** Needs no lock, but may then miss a slot that is being moved. */
    boolean isLentTo(@Nullable Thread thread) {
        return thread != null && stream().anyMatch(slot -> slot.borrower == thread && slot.isInUse());
    }

    long totalUses() {
        return usesOfRemoved + stream().mapToLong(Slot::uses).sum();
    }

    void add(Slot<C> slot) {
        int index = size;
        if (index == slots.length) {
            slots = Arrays.copyOf(slots, 2 * index);
        }
        slot.index = index;
        slots[index] = slot;
        size = index + 1;
    }

    /** Takes constant time, because the last slot fills the gap. The slot must be in the table. */
    void remove(Slot<C> slot) {
        int lastIndex = size - 1;
        Slot<C> last = get(lastIndex);
        usesOfRemoved += slot.uses();
        last.index = slot.index;
        slots[slot.index] = last;
        slots[lastIndex] = null;
        size = lastIndex;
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
