package dev.connpool.core.internal;

import java.util.concurrent.TimeUnit;

/** Decides how many connections to validate and open, and how long to count on a slow call. It has no state. */
final class SupplyPolicy {
    /** Borrowers count for this long on a call that was not made for them; then the pool tries something else too. */
    static final long SLOW_CALL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** In an outage, a probe that hangs for this long no longer holds back the next. */
    static final long HUNG_PROBE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private SupplyPolicy() {}

    /** How many calls of each kind to start. */
    record Plan(int validations, int opensForWaiters, int opens) {}

    /**
     * Validating is cheaper than opening, so it comes first. But where one validation is slow the next will be too, as
     * behind a firewall that has dropped every connection, and then opening comes first.
     *
     * @param unserved waiters that no call in progress is expected to serve
     * @param validatable idle connections whose validation could start now
     * @param openable connections that could be opened now
     * @param opensWanted connections to open although nobody waits for them
     */
    static Plan plan(int unserved, int validatable, int openable, int opensWanted, boolean validationIsSlow) {
        int validations = clamp(validationIsSlow ? unserved - openable : unserved, validatable);
        int opensForWaiters = clamp(unserved - validations, openable);
        return new Plan(validations, opensForWaiters, Math.max(opensForWaiters, clamp(opensWanted, openable)));
    }

    /** How long a call to this server may take before it counts as hung: twice as long as the last open took. */
    static long usualCallNanos(long lastOpenNanos) {
        return Math.max(SLOW_CALL_NANOS, 2 * lastOpenNanos);
    }

    /** When a full pool gives up a validation for a waiter's sake, leaving it half its time for a new connection. */
    static long validationLimitNanos(long lastOpenNanos, long waiterTimeoutNanos) {
        return Math.max(SLOW_CALL_NANOS, Math.min(usualCallNanos(lastOpenNanos), waiterTimeoutNanos / 2));
    }

    private static int clamp(int wanted, int most) {
        return Math.max(0, Math.min(wanted, most));
    }
}
