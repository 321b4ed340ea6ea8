package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.Scheduler;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Sends a request that is far slower than usual to a second server too, and takes the first answer. That second request
 * is the hedge.
 *
 * <p>The first request runs on the caller's thread and the hedge on a worker. A timer for each request would cost more
 * than a quick request does, so one timer looks at all that are pending.
 */
public final class Hedger {
    /** Shorter delays come from garbage collection and scheduling as often as from a server. */
    static final long LEAST_DELAY = TimeUnit.MILLISECONDS.toNanos(10);

    private static final int TIMES_USUAL = 2;
    /** Each request earns a credit, and a hedge costs this many. So hedges never add more than 5%. */
    private static final int HEDGE_COST = 20;

    private static final int MOST_CREDITS = 20 * HEDGE_COST;

    private final Scheduler scheduler;
    private final Set<Race<?, ?>> pending = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean timerSet = new AtomicBoolean();
    private final AtomicInteger credits = new AtomicInteger();

    Hedger(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** A connection for a request of type R. All but {@link #send} may be called from any thread. */
    interface Attempt<R, A> extends AutoCloseable {
        /** Sends the request and waits until the answer begins. */
        void send(R request) throws IOException;

        /** Whether another server could answer. */
        boolean canHedge();

        /** False if the delay is on this machine: the request is yet to be sent, or its answer yet to be read. */
        boolean isUnanswered();

        /** How long an answer usually takes, or 0 while that is unknown. */
        long usualLatency();

        /** A connection to another server, or null if none has one to spare. */
        @Nullable
        A openHedge();

        /** Makes {@link #send} fail at once, because another server has answered. */
        void cancel();

        @Override
        void close();
    }

    /** How long a server may take before another is tried too, given the usual latency. */
    static long delay(long usualNanos) {
        return Math.max(LEAST_DELAY, TIMES_USUAL * usualNanos);
    }

    /**
     * Sends the request on the first attempt, and returns the one that was answered. If that is the hedge, the first has
     * been closed.
     *
     * @throws IOException the failure of the first attempt; that of a hedge is dropped
     */
    public <R, A extends Attempt<R, A>> A send(A first, R request) throws IOException {
        if (!first.canHedge()) {
            first.send(request);
            return first;
        }
        if (credits.get() < MOST_CREDITS) {
            credits.incrementAndGet();
        }
        Race<R, A> race = new Race<>(first, request);
        pending.add(race);
        setTimer(LEAST_DELAY);
        try {
            first.send(request);
        } catch (Throwable e) {
            if (race.finish() == first) {
                throw e;
            }
        }
        A winner = race.finish();
        if (winner != first) {
            first.close();
        }
        return winner;
    }

    private void setTimer(long delay) {
        if (!timerSet.get() && timerSet.compareAndSet(false, true)) {
            scheduler.schedule(this::hedgeOverdue, delay);
        }
    }

    private void hedgeOverdue() {
        long now = scheduler.nanoTime();
        long next = LEAST_DELAY;
        try {
            for (Race<?, ?> race : pending) {
                long left = race.timeLeft(now);
                if (left > 0) {
                    next = Math.min(next, left);
                } else {
                    hedgeIfAffordable(race);
                }
            }
        } finally {
            timerSet.set(false);
        }
        if (!pending.isEmpty()) {
            setTimer(next);
        }
    }

    /** Only the timer spends credits, so they cannot run out between the check and the payment. */
    private void hedgeIfAffordable(Race<?, ?> race) {
        if (credits.get() >= HEDGE_COST && pending.remove(race)) {
            credits.addAndGet(-HEDGE_COST);
            scheduler.execute(race::sendHedge);
        }
    }

    private final class Race<R, A extends Attempt<R, A>> {
        /** The identity hash of a new object takes a call into the JVM. */
        private final int hash = ThreadLocalRandom.current().nextInt();

        private final long startedAt = scheduler.nanoTime();
        private final A first;
        private final R request;

        private @Nullable A winner;

        Race(A first, R request) {
            this.first = first;
            this.request = request;
        }

        long timeLeft(long now) {
            long usual = first.isUnanswered() ? first.usualLatency() : 0;
            return usual == 0 ? LEAST_DELAY : delay(usual) - (now - startedAt);
        }

        /** The first attempt has ended, so it wins unless the hedge has. */
        synchronized A finish() {
            if (winner == null) {
                winner = first;
                pending.remove(this);
            }
            return winner;
        }

        /** A hedge that loses runs to its end, which keeps its connection and gives a true sample of its latency. */
        void sendHedge() {
            A second = first.openHedge();
            if (second == null) {
                credits.addAndGet(HEDGE_COST);
                hedgeLater();
                return;
            }
            boolean won = false;
            try {
                second.send(request);
                won = win(second);
            } catch (IOException ignored) {
                // The first attempt decides the call, as it would have without a hedge.
            } finally {
                if (!won) {
                    second.close();
                }
            }
        }

        private synchronized void hedgeLater() {
            if (winner == null) {
                pending.add(this);
                setTimer(LEAST_DELAY);
            }
        }

        /** Under the lock, or the first attempt's connection could be back in its pool by the time it is cancelled. */
        private synchronized boolean win(A second) {
            if (winner != null) {
                return false;
            }
            winner = second;
            first.cancel();
            return true;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return this == other;
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}
