package dev.connpool.core.internal;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One of several servers: its pool, and what its calls have shown of it. It is thread-safe.
 *
 * <p>A server that gets no calls cannot show that it has recovered. So one that is slow, or failed its last call, gets a
 * <em>trial</em> call now and then. One that is <em>ejected</em> gets none, and is tested with {@code isAlive} instead.
 */
public class Server<K, C> {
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

    /** From the start of its last answered call. So a server that slows or freezes gets a millisecond's calls at most. */
    private static final long STAYS_AWAKE = MILLISECONDS.toNanos(1);

    public final K key;
    public final DefaultPool<C> pool;
    final PoolState<C> state;

    /**
     * In nanoseconds, or 0 until there are enough samples. It is the least of the recent ones, because callers' work varies:
     * a server is slow only if all its recent calls were.
     */
    volatile long latency;

    /** Until then it is taken to be quick and still running, and so to answer sooner than one that must be woken. */
    private volatile long awakeUntil;

    /** Whose turn it is in lists that begin with this server. A lost update only repeats a turn. */
    int turn;

    private final long[] samples = new long[5];
    private int lastSample;

    /** A lost update only changes which lease is timed. */
    private int untimed;

    private volatile int failuresInARow;

    /** Zero while no trial is planned. */
    private volatile long trialInterval;

    private final AtomicLong nextTrialAt = new AtomicLong();

    // Written under the pools' lock.
    private final Alarm nextTest;
    private volatile boolean ejected;
    private long ejection;
    private long readmittedAt;

    protected Server(K key, DefaultPool<C> pool) {
        this.key = key;
        this.pool = pool;
        state = pool.state;
        nextTest = new Alarm(state, this::test);
        awakeUntil = now();
    }

    long now() {
        return state.scheduler.nanoTime();
    }

    boolean isUsable() {
        return !ejected && state.available;
    }

    /** Whether it is neither down nor ejected. Asking is demand, so one that is down is probed now and then. */
    public boolean checkUsable() {
        if (!state.available && claimTrial()) {
            pool.probe();
        }
        return isUsable();
    }

    /** Whether it could serve one more borrower without waiting for a return. */
    boolean hasRoom(List<Server<K, C>> alternatives) {
        int load = state.load();
        return load < state.settings.maxActive() && (load < state.table.size() || mayOpen(alternatives));
    }

    /**
     * At {@code max-total}, an open closes another server's connection. That pays if the other is of no use to this borrower,
     * and otherwise only until the shares are even.
     */
    private boolean mayOpen(List<Server<K, C>> alternatives) {
        if (!state.limit.taken) {
            return true;
        }
        List<Server<K, C>> usable =
                alternatives.stream().filter(Server::isUsable).toList();
        int held = usable.stream().mapToInt(it -> it.state.supply.held()).sum();
        return held == 0 || held < state.limit.totalHeld || state.load() < state.limit.maxTotal / usable.size();
    }

    // What calls show.

    boolean failedLastCall() {
        return failuresInARow > 0;
    }

    boolean isAwake() {
        return now() - awakeUntil < 0 && isUsable() && !failedLastCall();
    }

    /** Counts a lease, and says whether to time it. */
    boolean startLease() {
        int left = untimed;
        if (left > 0) {
            untimed = left - 1;
        }
        return left == 0;
    }

    /** Takes no lock, since callers would queue for it with their connections. A lost sample does no harm. */
    void answered(long since) {
        long nanos = now() - since;
        untimed = nanos < SHORT_LEASE ? UNTIMED_AFTER_SHORT_LEASE : 0;
        int next = (lastSample + 1) % samples.length;
        samples[next] = Math.max(1, nanos);
        lastSample = next;
        long least = Long.MAX_VALUE;
        for (long sample : samples) {
            least = Math.min(least, sample);
        }
        latency = least;
        awakeUntil = since + STAYS_AWAKE;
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
        long due = nextTrialAt.get();
        long last = trialInterval;
        long interval = Math.max(FIRST_PAUSE, Math.min(LONGEST_TRIAL_INTERVAL, 2 * (last != 0 ? last : latency)));
        if ((last != 0 && now() - due < 0) || !nextTrialAt.compareAndSet(due, now() + interval)) {
            return false;
        }
        trialInterval = interval;
        return last != 0;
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
        state.update(() -> {
            if (!ejected) {
                boolean again = ejection != 0 && state.now - readmittedAt < FORGIVEN_AFTER;
                ejection = again ? Math.min(2 * ejection, LONGEST_EJECTION) : FIRST_PAUSE;
                nextTest.ringNoLaterThan(state.now + ejection);
                ejected = true;
                state.limit.reviewWaits();
            }
        });
    }

    private void test() {
        nextTest.ringNoLaterThan(state.now + RETEST_INTERVAL);
        state.supply.verify(this::readmit);
    }

    /** Its failures stay counted, so one more ejects it again. */
    private void readmit() {
        nextTest.clear();
        readmittedAt = state.now;
        nextTrialAt.set(readmittedAt);
        trialInterval = FIRST_PAUSE;
        ejected = false;
        state.limit.reviewWaits();
    }
}
