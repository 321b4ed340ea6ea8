package dev.connpool.ssdb;

import java.io.IOException;
import java.util.function.LongSupplier;

/**
 * Waits for a reply without going to sleep, on one connection. A server on the same machine answers so soon that
 * waking the caller is a quarter of the call. Each failure doubles the calls that then go without, so a server that is
 * further away, or a machine with no processor to spare, costs next to nothing.
 */
final class Polling {
    static final long WINDOW_NANOS = 60_000;
    static final int LONGEST_REST = 1024;

    /** A read that does not block. */
    @FunctionalInterface
    interface Read {
        boolean gotAny() throws IOException;
    }

    private final LongSupplier nanoTime;
    private int rest;
    private int restLeft;

    Polling(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    /** Reads until something arrives or the window ends, unless it is resting. */
    @SuppressWarnings("ThreadPriorityCheck") // The server may be waiting for this very processor.
    void run(Read read) throws IOException {
        if (restLeft > 0) {
            restLeft--;
            return;
        }
        long start = nanoTime.getAsLong();
        while (!read.gotAny()) {
            Thread.yield();
            if (nanoTime.getAsLong() - start >= WINDOW_NANOS) {
                rest = Math.min(LONGEST_REST, 2 * rest + 1);
                restLeft = rest;
                return;
            }
        }
        rest /= 2;
    }
}
