package dev.connpool.core.internal.balance;

import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolListener;
import dev.connpool.core.PoolStats;
import dev.connpool.core.internal.util.Durations;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** One server of a balanced pool: its plain pool, and the {@link Endpoint} that is kept up to date from it. */
final class Member<K, C> implements PoolListener {
    /** A wait that never ends by itself, and so is never counted as a timeout. */
    static final Duration UNTIL_WITHDRAWN = Duration.ofNanos(Durations.NEVER);

    /** Reading the clock would be a large part of a lease this short, so the next few are not timed. */
    private static final long SHORT_LEASE_NANOS = TimeUnit.MICROSECONDS.toNanos(2);

    private static final int UNTIMED_AFTER_SHORT_LEASE = 63;

    /** A server that fails at once must not look quick, so a discarded lease counts as at least this long. */
    private static final long DISCARD_PENALTY_NANOS = TimeUnit.SECONDS.toNanos(1);

    final K key;
    final ConnectionPool<C> pool;
    final Endpoint<Member<K, C>> endpoint;

    private final AtomicBoolean trialPending = new AtomicBoolean();

    /** A lost update only changes which lease is timed. */
    private int untimed;

    /** The last time at which it was seen to be full, or to have lent a connection. */
    private volatile long progressAt;

    private volatile long borrowsSeen;

    Member(K key, ConnectionPool<C> pool, long now) {
        this.key = key;
        this.pool = pool;
        this.progressAt = now;
        this.endpoint = new Endpoint<>(this);
    }

    boolean timesNextLease() {
        int left = untimed;
        if (left > 0) {
            untimed = left - 1;
        }
        return left == 0;
    }

    void returned(long heldNanos) {
        untimed = heldNanos < SHORT_LEASE_NANOS ? UNTIMED_AFTER_SHORT_LEASE : 0;
        endpoint.succeeded(heldNanos);
    }

    void discarded(long heldNanos) {
        untimed = 0;
        if (!endpoint.isEjected()) {
            endpoint.succeeded(Math.max(heldNanos, DISCARD_PENALTY_NANOS));
        }
    }

    /** Passes the server over until it opens or lends a connection. */
    void eject(long now) {
        if (!endpoint.isEjected()) {
            endpoint.eject(now);
            startTrial();
        }
    }

    /** Finds out in the background whether an ejected server works, so that no borrower has to. */
    @SuppressWarnings("FutureReturnValueIgnored") // After a failure it just stays ejected.
    void startTrial() {
        if (!pool.isAvailable()) {
            pool.probe();
        } else if (trialPending.compareAndSet(false, true)) {
            pool.acquireAsync(UNTIL_WITHDRAWN).whenComplete((lease, failure) -> {
                trialPending.set(false);
                if (lease != null) {
                    lease.close();
                    endpoint.recovered();
                }
            });
        }
    }

    /** Called again and again while borrowers wait. {@code full} means that only a return could serve them. */
    void checkProgress(PoolStats stats, boolean full, long now) {
        if (full || stats.borrows() != borrowsSeen) {
            borrowsSeen = stats.borrows();
            progressAt = now;
        }
    }

    /** For how long it has had room for a connection, yet lent none. */
    long stalledFor(long now) {
        return now - progressAt;
    }

    @Override
    public void opened(ConnectionPool<?> ignored, Duration took) {
        endpoint.recovered();
    }

    @Override
    public void closed(ConnectionPool<?> ignored, CloseReason reason) {
        if (reason == CloseReason.LEAKED) {
            // Its borrower may never end the lease.
            endpoint.end();
        }
    }
}
