package dev.connpool.core.internal;

import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.Verdict;
import dev.connpool.core.internal.util.Durations;
import dev.connpool.core.internal.util.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Why a borrow failed, and how to tell the user. */
enum AcquireFailure {
    CLOSED,
    UNAVAILABLE,
    ALL_IN_USE,
    TOO_MANY_WAITERS,
    TIMED_OUT,
    INTERRUPTED,
    DEADLOCK,
    CANCELLED;

    /**
     * The state of the pool that a message describes.
     *
     * @param openFailure the last one, if opens are failing
     * @param atMaxTotal whether the limit that it shares with other pools is reached
     */
    record Context(
            String pool,
            int busy,
            int idle,
            int opening,
            int waiters,
            PoolSettings settings,
            @Nullable Throwable openFailure,
            boolean permanent,
            boolean atMaxTotal) {}

    /** Whether it is the connections' holders, or the server's slowness, that failed the borrower. */
    boolean isExhaustion() {
        return this == ALL_IN_USE || this == TOO_MANY_WAITERS || this == TIMED_OUT || this == DEADLOCK;
    }

    PoolException toException(Context context, Duration waited, @Nullable Verdict verdict) {
        String pool = context.pool;
        int maxActive = context.settings.maxActive();
        Throwable cause = context.openFailure;
        String counts = " (busy " + context.busy + ", idle " + context.idle + ", opening " + context.opening
                + ", waiters " + context.waiters + ", max-active " + maxActive
                + (context.atMaxTotal ? ", max-total reached)" : ")");
        String lastOpen = cause == null ? "" : ". The last open failed: " + Text.describe(cause);
        String likely = verdict == null ? "" : ". Likely cause: " + verdict.text();
        String problem = context.permanent
                ? " is refused by its server, and tries again ever more seldom, or at once after evictAll"
                : " cannot reach its server";
        return switch (this) {
            case CLOSED -> new PoolClosedException(pool + " is closed" + counts);
            case UNAVAILABLE -> new PoolUnavailableException(pool + problem + counts + lastOpen, cause);
            case ALL_IN_USE ->
                new PoolTimeoutException(
                        pool + " has lent every connection and the wait is zero, see max-wait" + counts + likely,
                        cause);
            case TOO_MANY_WAITERS ->
                new PoolTimeoutException(
                        pool + " has reached max-waiters, "
                                + context.settings.maxWaiters().orElse(0) + counts + likely
                                + lastOpen,
                        cause);
            case TIMED_OUT ->
                new PoolTimeoutException(
                        pool + " had no connection within " + Durations.text(waited) + counts + likely + lastOpen,
                        cause);
            case DEADLOCK ->
                new PoolTimeoutException(
                        pool + " fails this borrower so that the others can finish" + counts + likely, cause);
            case INTERRUPTED ->
                new PoolException(
                        pool + " was interrupted while waiting for a connection" + counts, new InterruptedException());
            case CANCELLED -> new PoolException(pool + ": this borrow was cancelled", null);
        };
    }
}
