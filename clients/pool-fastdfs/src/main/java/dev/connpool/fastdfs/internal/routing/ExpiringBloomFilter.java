package dev.connpool.fastdfs.internal.routing;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongSupplier;

/**
 * A set of texts in at most 4 MiB, which keeps each for one to two periods. It never misses a text that it keeps. With a
 * million added in each period, it wrongly claims about one other in a hundred.
 */
final class ExpiringBloomFilter {
    private static final int BITS = 1 << 24;
    private static final int HASHES = 3;
    private static final AtomicLongArray EMPTY = new AtomicLongArray(0);

    private final long period;
    private final LongSupplier nanoClock;
    private volatile Generations generations;

    ExpiringBloomFilter(Duration period, LongSupplier nanoClock) {
        this.period = period.toNanos();
        this.nanoClock = nanoClock;
        this.generations = new Generations(EMPTY, EMPTY, 0);
    }

    private record Generations(AtomicLongArray current, AtomicLongArray previous, long since) {}

    public synchronized void add(String text) {
        long now = nanoClock.getAsLong();
        if (generations.current().length() == 0 || now - generations.since() >= period) {
            AtomicLongArray previous = hasExpired(generations, now) ? EMPTY : generations.current();
            generations = new Generations(new AtomicLongArray(BITS / Long.SIZE), previous, now);
        }
        for (int i = 0; i < HASHES; i++) {
            int bit = bit(text, i);
            generations.current().accumulateAndGet(bit / Long.SIZE, 1L << bit, (word, mask) -> word | mask);
        }
    }

    boolean mayContain(String text) {
        Generations all = generations;
        return (has(all.current(), text) || has(all.previous(), text)) && !hasExpired(all, nanoClock.getAsLong());
    }

    private boolean hasExpired(Generations all, long now) {
        return now - all.since() >= 2 * period;
    }

    private static boolean has(AtomicLongArray bits, String text) {
        boolean found = bits.length() > 0;
        for (int i = 0; found && i < HASHES; i++) {
            int bit = bit(text, i);
            found = (bits.get(bit / Long.SIZE) & 1L << bit) != 0;
        }
        return found;
    }

    /** Fibonacci hashing, whose top bits are well mixed. */
    private static int bit(String text, int index) {
        long spread = text.hashCode() * 0x9E37_79B9_7F4A_7C15L;
        return (int) ((spread >>> 40) + index * (spread >>> 16 | 1)) & (BITS - 1);
    }
}
