package dev.connpool.core;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Durations as the engine and its messages need them. */
final class Durations {
    /** About 73 years: long enough to mean never, short enough to add to a clock reading. */
    private static final long NEVER = Long.MAX_VALUE / 4;

    private Durations() {}

    static long nanos(Duration duration) {
        return Math.min(TimeUnit.NANOSECONDS.convert(duration), NEVER);
    }

    static String text(Duration duration) {
        long millis = TimeUnit.MILLISECONDS.convert(duration);
        return millis % 1000 == 0 ? millis / 1000 + "s" : millis + "ms";
    }
}
