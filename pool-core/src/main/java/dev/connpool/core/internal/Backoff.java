package dev.connpool.core.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.connpool.core.Secrets;
import dev.connpool.core.internal.util.Causes;
import dev.connpool.core.internal.util.Durations;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Whether opens are failing, and when to try the next, which is called a probe. Guarded by the pool's lock.
 *
 * <ul>
 *   <li>While connections are wanted, probes are 10 ms apart, doubling up to a second. A new borrower may bring one
 *       forward, a few times at once and then ten times a second, so that a server which is back is not refused on old
 *       evidence.
 *   <li>While none is wanted, they are a second apart, tripling up to {@code keepalive}. Each may be a failed login.
 *   <li>A server that cannot be reached at all is not burdened by a probe, so it is always treated as wanted, and a closed
 *       port may be tried for nearly every borrower.
 *   <li>After a permanent failure there is one probe in each {@code keepalive}.
 * </ul>
 */
final class Backoff {
    private static final long FIRST_DELAY = MILLISECONDS.toNanos(10);
    private static final long LONGEST_DELAY = SECONDS.toNanos(1);

    private final TokenBucket earlyProbes;
    private final TokenBucket closedPortProbes;
    private @Nullable Failure last;
    private boolean failing;
    private boolean demanded;
    private long delay;
    private long probeAt;
    private long unwantedDelay;
    private long unwantedProbeAt;
    private long ticketAtFailure;

    /** A failed open, examined before the lock is taken. Its cause has credentials masked. */
    record Failure(Throwable cause, boolean permanent, boolean portClosed, boolean unreachable) {
        static Failure of(Throwable cause, boolean permanent) {
            boolean portClosed = Causes.anyMatch(cause, ConnectException.class::isInstance);
            boolean noHost = Causes.anyMatch(
                    cause, it -> it instanceof UnknownHostException || it instanceof NoRouteToHostException);
            return new Failure(Secrets.mask(cause), permanent, portClosed, portClosed || noHost);
        }
    }

    Backoff(long now) {
        earlyProbes = new TokenBucket(4, MILLISECONDS.toNanos(100), now);
        closedPortProbes = new TokenBucket(4, MILLISECONDS.toNanos(4), now);
    }

    boolean isFailing() {
        return failing;
    }

    boolean isPermanent() {
        return failing && last != null && last.permanent;
    }

    boolean isPortClosed() {
        return failing && last != null && last.portClosed;
    }

    @Nullable
    Throwable lastFailure() {
        return last == null ? null : last.cause;
    }

    /** Keeps a failure for reports, although it says nothing about the present. */
    void noteOutdated(Failure failure) {
        if (!failing) {
            last = failure;
        }
    }

    /**
     * @param probed false for an open that was already under way when the first one failed
     * @param lastTicket marks the borrowers who have seen this failure
     */
    void failed(Failure failure, boolean probed, long now, long lastTicket, long keepaliveNanos) {
        last = failure;
        unwantedDelay = Math.min(failing ? 3 * unwantedDelay : LONGEST_DELAY, keepaliveNanos);
        unwantedProbeAt = now + (failure.permanent ? keepaliveNanos : jitter(unwantedDelay, 10));
        if (failure.permanent) {
            probeAt = unwantedProbeAt;
        } else if (probed || !failing) {
            delay = failing ? Math.min(2 * delay, LONGEST_DELAY) : FIRST_DELAY;
            probeAt = now + jitter(delay, 2);
            ticketAtFailure = lastTicket;
        }
        failing = true;
    }

    void succeeded() {
        failing = false;
        demanded = false;
    }

    /** Somebody wants a connection. This counts until the next probe. */
    void demand() {
        demanded |= failing;
    }

    /** The cause may have been mended, so the next probe need not wait. */
    void retryNow(long now) {
        demand();
        probeAt = now;
        if (last != null) {
            last = new Failure(last.cause, false, last.portClosed, last.unreachable);
        }
    }

    boolean isWanted(boolean anyWaiting, boolean suspended) {
        return anyWaiting || demanded || (!suspended && last != null && last.unreachable);
    }

    /** When the next probe is due, or in the far future if none is. */
    long nextProbeAt(long now, boolean anyWaiting, boolean suspended) {
        if (isWanted(anyWaiting, suspended)) {
            return probeAt;
        }
        return suspended ? now + Durations.NEVER : unwantedProbeAt;
    }

    /** Whether the newest waiter may bring the probe forward. */
    boolean tryEarlyProbe(long now, long newestTicket) {
        return !isPermanent()
                && newestTicket > ticketAtFailure
                && (isPortClosed() ? closedPortProbes : earlyProbes).take(now);
    }

    void probeStarted() {
        demanded = false;
    }

    /** Takes up to one in {@code parts} off a delay, so that many clients do not probe together. */
    private static long jitter(long nanos, int parts) {
        return nanos - ThreadLocalRandom.current().nextLong(nanos / parts + 1);
    }
}
