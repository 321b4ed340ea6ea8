package dev.connpool.core.internal;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Scheduler;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One of several servers: its pool, and what its calls have shown of it. It is thread-safe.
 *
 * <p>A server that gets no calls cannot show that it has recovered. So one that is slow, or failed its last call, gets a
 * <em>trial</em> call now and then. One that is <em>ejected</em> gets none, and is tested with {@code isAlive} instead.
 */
public final class Server<K, C> {
    /** A run of failures that may be the callers' own must be too long to come by chance. */
    private static final int FAILURES_TO_EJECT = 21;

    /** So three broken connections in a row are enough. */
    private static final int WEIGHT_OF_A_BROKEN_CONNECTION = 7;

    private static final long FIRST_PAUSE = MILLISECONDS.toNanos(250);
    private static final long LONGEST_TRIAL_INTERVAL = SECONDS.toNanos(4);
    private static final long LONGEST_EJECTION = SECONDS.toNanos(8);
    private static final long RETEST_INTERVAL = SECONDS.toNanos(1);

    /** After this long in service, a server's next ejection is as short as its first. */
    private static final long FORGIVEN_AFTER = SECONDS.toNanos(30);

    /** Reading the clock would be a large part of a lease this short, so the next few are not timed. */
    private static final long SHORT_LEASE = MICROSECONDS.toNanos(2);

    private static final int UNTIMED_AFTER_SHORT_LEASE = 63;

    final DefaultPool<C> pool;
    final Router<K, C> router;

    /** Whose turn it is in lists that begin with this server. A lost update only repeats a turn. */
    int turn;

    private final K key;
    private final long[] samples = new long[5];
    private int nextSample;

    /** A lost update only changes which lease is timed. */
    private int untimed;

    /** The least recent sample, because callers' work varies: a server is slow only if all its recent calls were. */
    private volatile long latency;

    private volatile int failuresInARow;

    /** Zero while no trial is planned. */
    private volatile long trialInterval;

    private volatile long nextTrialAt;

    /** Set while it is ejected. */
    private volatile Scheduler.@Nullable Timer nextTest;

    private long ejection;
    private long readmittedAt;

    /** Takes a plain pool. */
    public Server(K key, ConnectionPool<C> pool, Router<K, C> router) {
        this.key = key;
        this.pool = (DefaultPool<C>) pool;
        this.router = router;
        this.pool.state.onChange = router::serversChanged;
    }

    public K key() {
        return key;
    }

    public ConnectionPool<C> pool() {
        return pool;
    }

    boolean isUsable() {
        return nextTest == null && pool.isAvailable();
    }

    /** Whether it is neither down nor ejected. Asking is demand, so one that is down is probed now and then. */
    public boolean checkUsable() {
        if (!pool.isAvailable() && claimTrial()) {
            pool.probe();
        }
        return isUsable();
    }

    int connections() {
        return pool.state.table.size();
    }

    /** Whether it could serve one more borrower without waiting for a return. */
    boolean hasRoom(List<Server<K, C>> alternatives) {
        int load = pool.state.load();
        return load < pool.settings().maxActive() && (load < connections() || mayOpen(alternatives));
    }

    /**
     * At {@code max-total}, an open closes another server's connection. That pays if the other is of no use to this borrower,
     * and otherwise only until the shares are even.
     */
    private boolean mayOpen(List<Server<K, C>> alternatives) {
        if (!pool.state.isAtSharedLimit()) {
            return true;
        }
        List<Server<K, C>> usable =
                alternatives.stream().filter(Server::isUsable).toList();
        int held = usable.stream().mapToInt(it -> it.pool.state.supply.held()).sum();
        return held == 0
                || held < Objects.requireNonNull(pool.state.share).limit().held()
                || pool.state.load() < pool.settings().maxTotal().orElse(0) / usable.size();
    }

    // What calls show.

    /** In nanoseconds, or 0 until there are enough samples. */
    long latency() {
        return latency;
    }

    boolean failedLastCall() {
        return failuresInARow > 0;
    }

    /** Counts a lease, and says whether to time it. */
    boolean startLease() {
        int left = untimed;
        if (left > 0) {
            untimed = left - 1;
        }
        return left == 0;
    }

    synchronized void answeredIn(long nanos) {
        untimed = nanos < SHORT_LEASE ? UNTIMED_AFTER_SHORT_LEASE : 0;
        samples[nextSample] = Math.max(1, nanos);
        nextSample = (nextSample + 1) % samples.length;
        long least = Long.MAX_VALUE;
        for (long sample : samples) {
            least = Math.min(least, sample);
        }
        latency = least;
    }

    void succeeded() {
        if (failuresInARow > 0) {
            failuresInARow = 0;
        }
    }

    /** Counts a failed call, and says whether there have been enough in a row to eject the server. */
    synchronized boolean countFailure(boolean mayBeCallersFault) {
        int failures =
                Math.min(failuresInARow + (mayBeCallersFault ? 1 : WEIGHT_OF_A_BROKEN_CONNECTION), FAILURES_TO_EJECT);
        failuresInARow = failures;
        return failures == FAILURES_TO_EJECT;
    }

    // Trials.

    /** For a server that is being passed over. True for one caller in each interval, which doubles. */
    boolean claimTrial() {
        long now = router.now();
        if (trialInterval != 0 && now - nextTrialAt < 0) {
            return false;
        }
        synchronized (this) {
            boolean planned = trialInterval != 0;
            if (planned && now - nextTrialAt < 0) {
                return false;
            }
            long doubled = 2 * (planned ? trialInterval : latency);
            long interval = Math.max(FIRST_PAUSE, Math.min(LONGEST_TRIAL_INTERVAL, doubled));
            nextTrialAt = now + interval;
            trialInterval = interval;
            return planned;
        }
    }

    /** For a server that is not being passed over, so that its trials start afresh the next time it is. */
    void endTrials() {
        if (trialInterval != 0) {
            trialInterval = 0;
        }
    }

    // Ejection.

    /** Passes the server over, for twice as long as the last time, and after that until {@code isAlive} has passed. */
    public void eject() {
        synchronized (this) {
            if (nextTest != null) {
                return;
            }
            boolean again = ejection != 0 && router.now() - readmittedAt < FORGIVEN_AFTER;
            ejection = again ? Math.min(2 * ejection, LONGEST_EJECTION) : FIRST_PAUSE;
            nextTest = router.scheduler.schedule(this::test, ejection);
        }
        router.serversChanged();
    }

    private void test() {
        synchronized (this) {
            if (nextTest == null) {
                return;
            }
            nextTest = router.scheduler.schedule(this::test, RETEST_INTERVAL);
        }
        pool.state.update(() -> pool.state.supply.verify(this::readmit));
    }

    /** Its failures stay counted, so one more ejects it again. */
    private void readmit() {
        synchronized (this) {
            Scheduler.Timer test = nextTest;
            if (test == null) {
                return;
            }
            test.cancel();
            readmittedAt = router.now();
            nextTrialAt = readmittedAt;
            trialInterval = FIRST_PAUSE;
            nextTest = null;
        }
        router.serversChanged();
    }
}
