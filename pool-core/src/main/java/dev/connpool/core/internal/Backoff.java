package dev.connpool.core.internal;

import static dev.connpool.core.internal.util.Durations.earlier;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.connpool.core.Secrets;
import dev.connpool.core.internal.util.Causes;
import dev.connpool.core.internal.util.Durations;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/**
 * Whether opens are failing, and when to try the next, which is called a probe.
 *
 * <ul>
 *   <li>While connections are wanted, probes are 10 ms apart, doubling up to a second, or up to a tenth of one while
 *       somebody waits. A new borrower may bring one forward, a few times at once and then ten times a second, so that a
 *       server which is back is not refused on old evidence.
 *   <li>While none is wanted, they are a second apart, tripling up to {@code keepalive}. Each may be a failed login.
 *   <li>After a permanent failure they are half a second apart, tripling likewise, whoever wants them.
 *   <li>A server that cannot be reached at all is not burdened by a probe, so it is always treated as wanted, and a closed
 *       port may be tried for nearly every borrower.
 * </ul>
 */
final class Backoff<C> extends Part<C> {
    private static final long FIRST_DELAY = MILLISECONDS.toNanos(10);
    private static final long LONGEST_DELAY_FOR_WAITERS = MILLISECONDS.toNanos(100);
    private static final long LONGEST_DELAY = SECONDS.toNanos(1);
    private static final long FIRST_PERMANENT_DELAY = MILLISECONDS.toNanos(500);

    private final TokenBucket earlyProbes = new TokenBucket(4, LONGEST_DELAY_FOR_WAITERS, now());
    private final TokenBucket closedPortProbes = new TokenBucket(4, MILLISECONDS.toNanos(4), now());
    private @Nullable Failure last;
    private boolean failing;
    private boolean inDoubt;
    private boolean demanded;
    private long failingSince;
    private long failedAt;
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

    Backoff(PoolState<C> state) {
        super(state);
    }

    boolean isFailing() {
        return failing;
    }

    /** When the first of the opens that failed began. */
    long failingSince() {
        return failingSince;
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

    /** Whether one login must succeed before there are many, since a burst of bad ones can lock an account. */
    boolean isInDoubt() {
        return inDoubt;
    }

    /** A lost or evicted connection puts the next login in doubt, as the password may have changed. */
    void setInDoubt(boolean doubt) {
        inDoubt = doubt;
    }

    /** Keeps a failure for reports, although it says nothing about the present. */
    void noteOutdated(Failure failure) {
        if (!failing) {
            last = failure;
        }
    }

    /** {@code probed} is false for an open that was already under way when the first one failed. */
    void failed(Failure failure, boolean probed, long startedAt) {
        long now = now();
        boolean sameKind = failing && failure.permanent == (last != null && last.permanent);
        last = failure;
        if (probed || !sameKind || !failure.permanent) {
            long first = failure.permanent ? FIRST_PERMANENT_DELAY : LONGEST_DELAY;
            unwantedDelay = Math.min(
                    sameKind ? 3 * unwantedDelay : first,
                    Durations.nanos(settings().keepalive()));
            unwantedProbeAt = now + jitter(unwantedDelay, 10);
        }
        if (probed || !sameKind) {
            delay = failing ? Math.min(2 * delay, LONGEST_DELAY) : FIRST_DELAY;
            probeAt = failure.permanent ? unwantedProbeAt : now + jitter(delay, 2);
            failedAt = now;
            ticketAtFailure = queue.lastTicket();
        }
        failingSince = failing ? failingSince : startedAt;
        failing = true;
    }

    void succeeded() {
        failing = false;
        inDoubt = false;
        demanded = false;
    }

    /** Somebody wants a connection. This counts until the next probe. */
    void demand() {
        demanded |= failing;
    }

    /** The cause may have been mended, so the next probe need not wait. */
    void retryNow() {
        demand();
        probeAt = now();
        if (last != null) {
            last = new Failure(last.cause, false, last.portClosed, last.unreachable);
        }
    }

    boolean isWanted(boolean anyWaiting, boolean suspended) {
        return anyWaiting || demanded || (!suspended && last != null && last.unreachable);
    }

    /** When the next probe is due, or in the far future if none is. */
    long nextProbeAt(boolean anyWaiting, boolean suspended) {
        if (anyWaiting && !isPermanent()) {
            return earlier(probeAt, failedAt + LONGEST_DELAY_FOR_WAITERS);
        }
        if (isWanted(anyWaiting, suspended)) {
            return probeAt;
        }
        return suspended ? now() + Durations.NEVER : unwantedProbeAt;
    }

    /** Whether the newest waiter may bring the probe forward. */
    boolean tryEarlyProbe() {
        return !isPermanent()
                && queue.lastTicket() > ticketAtFailure
                && (isPortClosed() ? closedPortProbes : earlyProbes).take(now());
    }

    void probeStarted() {
        demanded = false;
    }

    /** Takes up to one in {@code parts} off a delay, so that many clients do not probe together. */
    private long jitter(long nanos, int parts) {
        return nanos - state.scheduler.random().nextLong(nanos / parts + 1);
    }
}
