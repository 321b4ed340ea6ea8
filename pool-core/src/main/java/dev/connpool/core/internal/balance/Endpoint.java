package dev.connpool.core.internal.balance;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/**
 * What a {@link Balancer} knows of one server: its load, its latency and whether it is ejected. The caller keeps one for
 * each server and reports its calls to it. It is thread-safe.
 *
 * <p>A server that gets no calls cannot show that it has recovered. So a slow or ejected one gets a trial call now and
 * then, at intervals that double.
 *
 * @param <S> the caller's handle on the server
 */
public final class Endpoint<S> {
    private static final int SAMPLES = 5;
    private static final long SHORTEST_TRIAL_INTERVAL = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long LONGEST_TRIAL_INTERVAL = TimeUnit.SECONDS.toNanos(4);

    @SuppressWarnings("rawtypes")
    private static final AtomicIntegerFieldUpdater<Endpoint> IN_FLIGHT =
            AtomicIntegerFieldUpdater.newUpdater(Endpoint.class, "inFlight");

    private final S server;
    private volatile int inFlight;
    private volatile boolean ejected;

    /** The least sample, because callers' work varies: a server is slow only if all its recent calls were. */
    private volatile long latency;

    /** Zero while no trial is planned. */
    private volatile long trialInterval;

    private volatile long nextTrialAt;

    private final long[] samples = new long[SAMPLES];
    private int nextSample;

    /** Whose turn it is in lists that begin with this endpoint. A lost update only repeats a turn. */
    int turn;

    /** An idle server of unknown latency. */
    public Endpoint(S server) {
        this.server = server;
    }

    /** The caller's handle on the server. */
    public S server() {
        return server;
    }

    /** A call begins. Exactly one {@link #end} must follow. */
    public void begin() {
        IN_FLIGHT.getAndIncrement(this);
    }

    /** A call has ended, in whatever way. */
    public void end() {
        IN_FLIGHT.getAndDecrement(this);
    }

    /** The calls that have begun and not ended. */
    public int inFlight() {
        return inFlight;
    }

    /** The server answered in this time. That ends an ejection. */
    public synchronized void succeeded(long tookNanos) {
        samples[nextSample] = Math.max(1, tookNanos);
        nextSample = (nextSample + 1) % SAMPLES;
        long least = Long.MAX_VALUE;
        for (long sample : samples) {
            least = Math.min(least, sample);
        }
        latency = least;
        recovered();
    }

    /** The server is known to work. That ends an ejection. */
    public void recovered() {
        if (ejected) {
            synchronized (this) {
                ejected = false;
                trialInterval = 0;
            }
        }
    }

    /** Passes the server over until it is known to work, because it failed or kept a call waiting far too long. */
    public synchronized void eject(long now) {
        planTrial(now, ejected ? trialInterval : 0);
        ejected = true;
    }

    /** Whether it is being passed over. */
    public boolean isEjected() {
        return ejected;
    }

    /** The median of the recent samples in nanoseconds, or 0 if there is none. */
    public synchronized long medianLatency() {
        // The samples fill from the start, so until the last is set the next index is their count.
        long[] known = Arrays.copyOf(samples, samples[SAMPLES - 1] == 0 ? nextSample : SAMPLES);
        Arrays.sort(known);
        return known.length == 0 ? 0 : known[known.length / 2];
    }

    /** The least of the recent samples in nanoseconds, or 0 until there are enough. */
    public long minLatency() {
        return latency;
    }

    long nextTrialAt() {
        return nextTrialAt;
    }

    /** For a server that is being passed over. True for one caller in each interval. */
    boolean claimTrial(long now) {
        if (trialInterval != 0 && now - nextTrialAt < 0) {
            return false;
        }
        synchronized (this) {
            boolean planned = trialInterval != 0;
            if (planned && now - nextTrialAt < 0) {
                return false;
            }
            planTrial(now, 2 * (planned ? trialInterval : latency));
            return planned;
        }
    }

    /** For a server that is not being passed over, so that its trials start afresh the next time it is. */
    void endTrials() {
        if (trialInterval != 0) {
            synchronized (this) {
                if (!ejected) {
                    trialInterval = 0;
                }
            }
        }
    }

    private void planTrial(long now, long interval) {
        long bounded = Math.max(SHORTEST_TRIAL_INTERVAL, Math.min(LONGEST_TRIAL_INTERVAL, interval));
        nextTrialAt = now + bounded;
        trialInterval = bounded;
    }
}
