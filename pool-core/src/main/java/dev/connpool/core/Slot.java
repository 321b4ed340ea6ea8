package dev.connpool.core;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection, for its whole life, and who has it.
 *
 * <p>The {@code word} holds a use count and a state: idle, lent, or held by the pool. Leaving idle takes a CAS; in the
 * other states only the owner writes the word, so a return is one store. Anyone else speaks through {@code flags}.
 *
 * <p>The two meet in a handshake. A returner stores "idle" and then reads the flags; the pool sets a flag and then tries
 * to hold the slot. All four accesses are volatile, so at least one side sees the other and no request is missed.
 */
final class Slot<C> {
    /** Someone waits, so the next return goes to the head of the queue. */
    static final long WANTED = 1;
    /** Must be checked before it is lent again. */
    static final long SUSPECT = 2;
    /** Must be closed, never lent again. */
    static final long RETIRING = 4;
    /** Closed under its borrower. */
    static final long REVOKED = 8;
    /** The next borrow is timed. */
    static final long WATCHED = 16;

    /** No idle word is zero. */
    static final long NOT_PLAIN = 0;

    private static final long NEEDS_POOL = WANTED | SUSPECT | RETIRING;

    private static final long HELD = 0;
    private static final long IDLE = 1;
    private static final long LENT = 2;
    private static final long STATE = 3;
    private static final long ONE_USE = 4;

    private static final VarHandle WORD = handle("word");
    private static final VarHandle FLAGS = handle("flags");

    // The JVM lays longs out in order, so these keep the hot fields on a cache line of their own.
    @SuppressWarnings("unused")
    private long p1, p2, p3, p4, p5, p6, p7;

    private volatile long word;
    private volatile long flags;

    /** A return needs no more than {@link #release} while the use count is below this. The borrower owns it. */
    long plainUses;

    @SuppressWarnings("unused")
    private long q1, q2, q3, q4, q5, q6, q7;

    final C connection;
    private final Consumer<Slot<C>> collector;

    /** Its place in the table. Without the pool's lock it is only a hint. */
    int index;

    /** What the pool knows of this slot. Guarded by the pool's lock. */
    final SlotHistory history = new SlotHistory();

    /** Set for a borrow that is timed. */
    volatile @Nullable Watch watch;

    /** The borrower is inside the factory's reset. */
    volatile boolean resetting;

    /** When a timed borrow began and, if leaks are being traced, where. */
    record Watch(long since, @Nullable Throwable origin) {}

    /** Starts out held by the pool. {@code collector} is told when the slot turns idle after the pool asked for it. */
    Slot(C connection, long plainUses, Consumer<Slot<C>> collector) {
        this.collector = collector;
        this.connection = connection;
        this.plainUses = plainUses;
    }

    /**
     * Idle to lent, without the lock. The reads before the CAS only spare it when it is hopeless; the one after it
     * decides. All three are plain, since on ARM each acquiring load costs a tenth of the borrow.
     */
    boolean tryBorrow() {
        long seen = plainWord();
        if ((seen & STATE) != IDLE
                || (long) FLAGS.get(this) != 0
                || !WORD.compareAndSet(this, seen, seen + (ONE_USE + LENT - IDLE))) {
            return false;
        }
        if (((long) FLAGS.get(this) & NEEDS_POOL) == 0) {
            return true;
        }
        release(seen);
        return false;
    }

    /** Lent to idle, without the lock. */
    void release() {
        release(plainWord() + (IDLE - LENT));
    }

    /** As {@link #release()}, with the result of {@link #plainReturn}. */
    void release(long idleWord) {
        word = idleWord;
        if (has(NEEDS_POOL)) {
            collector.accept(this);
        }
    }

    boolean isRevoked() {
        return ((long) FLAGS.getOpaque(this) & REVOKED) != 0;
    }

    /** Idle to held. It fails only if the slot is lent, or held already. */
    boolean tryHold() {
        long seen = word;
        return (seen & STATE) == IDLE && WORD.compareAndSet(this, seen, seen + (HELD - IDLE));
    }

    /** Held to lent. */
    void lend() {
        word = plainWord() + (ONE_USE + LENT - HELD);
    }

    /** Held to idle. */
    void makeIdle() {
        word = plainWord() + (IDLE - HELD);
    }

    /** The word that ends this loan, or {@link #NOT_PLAIN} if its return needs more than a store. */
    long plainReturn() {
        long seen = plainWord();
        return seen >>> 2 < plainUses ? seen + (IDLE - LENT) : NOT_PLAIN;
    }

    boolean isLent() {
        return (word & STATE) == LENT;
    }

    long uses() {
        return word >>> 2;
    }

    /** Changes with every borrow and every return, and with nothing else. Odd while the slot is lent. */
    long activity() {
        long seen = word;
        return (seen >>> 2) * 2 - ((seen & STATE) == LENT ? 1 : 0);
    }

    boolean has(long anyOf) {
        return (flags & anyOf) != 0;
    }

    void flag(long flag) {
        if (!has(flag)) {
            long unused = (long) FLAGS.getAndBitwiseOr(this, flag);
        }
    }

    void unflag(long flag) {
        if (has(flag)) {
            long unused = (long) FLAGS.getAndBitwiseAnd(this, ~flag);
        }
    }

    private long plainWord() {
        return (long) WORD.get(this);
    }

    private static VarHandle handle(String field) {
        try {
            return MethodHandles.lookup().findVarHandle(Slot.class, field, long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Slot has no field " + field, e);
        }
    }
}
