package dev.connpool.core;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Why a borrow failed, and how to tell the user. */
enum Refusal {
    CLOSED,
    UNAVAILABLE,
    ALL_LENT,
    TOO_MANY_WAITERS,
    TIMED_OUT,
    INTERRUPTED;

    /** The exception for a borrower; {@code openFailure} is the last one, if opens are failing. */
    PoolException toException(
            String pool, PoolStats stats, PoolSettings settings, Duration waited, @Nullable Throwable openFailure) {
        String counts = " (busy " + stats.busy() + ", idle " + stats.idle() + ", opening " + stats.opening()
                + ", waiters " + stats.waiters() + ", max-active " + stats.maxActive() + ")";
        String failure = openFailure == null ? "" : ". The last open failed: " + PoolEvents.describe(openFailure);
        return switch (this) {
            case CLOSED -> new PoolClosedException(pool + " is closed" + counts);
            case UNAVAILABLE ->
                new PoolUnavailableException(pool + " cannot reach its server" + counts + failure, openFailure);
            case ALL_LENT ->
                new PoolTimeoutException(
                        pool + " has lent every connection and the wait is zero" + counts
                                + ". Raise max-active or max-wait",
                        openFailure);
            case TOO_MANY_WAITERS ->
                new PoolTimeoutException(
                        pool + " has reached max-waiters, "
                                + settings.maxWaiters().orElse(0) + counts + ". Raise max-waiters or max-active"
                                + failure,
                        openFailure);
            case TIMED_OUT ->
                new PoolTimeoutException(
                        pool + " had no connection within " + Durations.text(waited) + counts + ". " + advice(stats)
                                + failure,
                        openFailure);
            case INTERRUPTED ->
                new PoolException(
                        pool + " was interrupted while waiting for a connection" + counts, new InterruptedException());
        };
    }

    private static String advice(PoolStats stats) {
        return stats.busy() >= stats.maxActive()
                ? "Raise max-active or max-wait, or look for leases that are never closed"
                : "The server is slow to open, check or close connections: look at it, or at max-wait and open-timeout";
    }
}
