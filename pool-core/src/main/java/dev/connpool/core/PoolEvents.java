package dev.connpool.core;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Counts what happens in a pool, and tells the listeners and the log. What happens under the pool's lock is passed on by
 * a worker, in order; a borrower reports its own events itself.
 */
final class PoolEvents {
    static final Logger LOG = System.getLogger(ConnectionPool.class.getName());

    private final CopyOnWriteArrayList<PoolListener> listeners = new CopyOnWriteArrayList<>();
    private final AtomicLong timeouts = new AtomicLong();
    private final ConnectionPool<?> pool;
    private final PoolLock lock;

    /** How messages begin: the pool's name and server. */
    final String subject;

    /** Guarded by this, which keeps a listener from being attached after the end. */
    private boolean detached;

    // Guarded by the pool's lock.
    private final Queue<Runnable> untold = new ArrayDeque<>();
    private final Map<CloseReason, Long> closed = new EnumMap<>(CloseReason.class);
    private final Allowance outageWarnings;
    private boolean telling;
    private boolean warned;
    private long opened;
    private long leaks;

    PoolEvents(ConnectionPool<?> pool, String name, String server, PoolLock lock, long now) {
        this.pool = pool;
        this.lock = lock;
        this.subject = oneLine("Pool '" + name + "'" + (server.isEmpty() ? "" : " for " + server));
        this.outageWarnings = new Allowance(5, TimeUnit.SECONDS.toNanos(10), now);
        for (CloseReason reason : CloseReason.values()) {
            closed.put(reason, 0L);
        }
    }

    static String describe(Throwable failure) {
        return oneLine(Secrets.mask(failure.toString()));
    }

    /** A server's or a user's text must not start a line of its own in the log. */
    static String oneLine(String text) {
        return text.replaceAll("\\p{Cntrl}+", " ");
    }

    // Without the lock.

    synchronized void addListener(PoolListener listener) {
        if (!detached && !listeners.contains(listener)) {
            tell(listener, it -> it.attached(pool));
            listeners.add(listener);
        }
    }

    void removeListener(PoolListener listener) {
        listeners.remove(listener);
    }

    synchronized void detach() {
        detached = true;
        tellAll(listener -> listener.detached(pool));
        listeners.clear();
    }

    boolean hasListeners() {
        return !listeners.isEmpty();
    }

    void waited(long nanos) {
        if (hasListeners()) {
            tellAll(listener -> listener.waited(pool, Duration.ofNanos(nanos)));
        }
    }

    void used(long nanos) {
        tellAll(listener -> listener.used(pool, Duration.ofNanos(nanos)));
    }

    void timedOut() {
        timeouts.incrementAndGet();
        tellAll(listener -> listener.timedOut(pool));
    }

    void factoryFailed(String step, Throwable failure) {
        LOG.log(Level.DEBUG, () -> subject + " could not " + step + " a connection", Secrets.mask(failure));
    }

    // Under the lock.

    void opened(long tookNanos) {
        opened++;
        later(() -> tellAll(listener -> listener.opened(pool, Duration.ofNanos(tookNanos))));
    }

    void closed(CloseReason reason) {
        closed.merge(reason, 1L, Long::sum);
        later(() -> tellAll(listener -> listener.closed(pool, reason)));
    }

    /** A flapping server gets a few warnings, and then one every ten seconds. */
    void wentDown(Throwable failure, long now) {
        warned = outageWarnings.take(now);
        if (warned) {
            log(Level.WARNING, " cannot open a connection and keeps trying: ", failure);
        }
    }

    void cameBack() {
        if (warned) {
            log(Level.INFO, " can open connections again", null);
        }
    }

    void leaked(HeldLease lease, boolean closing) {
        leaks++;
        later(() -> {
            String where = lease.borrowedAt().isEmpty()
                    ? ". If it happens again, the report will show where it was borrowed"
                    : lease.borrowedAt().stream()
                            .map(frame -> System.lineSeparator() + "\tat " + frame)
                            .collect(Collectors.joining("", ". It was borrowed", ""));
            LOG.log(
                    Level.WARNING,
                    subject + " has a lease that has been held for " + Durations.text(lease.heldFor())
                            + ", past leak-threshold" + (closing ? ", and closes its connection" : "") + where);
            tellAll(listener -> listener.leaked(pool, lease));
        });
    }

    void drainTimedOut(int leases) {
        log(Level.WARNING, " closes " + leases + " connection(s) still lent after drain-timeout", null);
    }

    /** Completes a future once everything so far has been told. */
    void whenTold(CompletableFuture<Boolean> future) {
        later(() -> future.complete(true));
    }

    long openedCount() {
        return opened;
    }

    Map<CloseReason, Long> closedCounts() {
        return Collections.unmodifiableMap(new EnumMap<>(closed));
    }

    long timeoutCount() {
        return timeouts.get();
    }

    long leakCount() {
        return leaks;
    }

    private void log(Level level, String text, @Nullable Throwable failure) {
        later(() -> LOG.log(level, subject + text + (failure == null ? "" : describe(failure))));
    }

    private void later(Runnable event) {
        untold.add(event);
        if (untold.size() == 1) {
            startTelling();
        }
    }

    /** Each tick calls this too, in case no worker could be started. */
    void startTelling() {
        if (!telling && !untold.isEmpty()) {
            lock.onWorker(this::tellUntold);
        }
    }

    private void tellUntold() {
        for (Runnable event = nextUntold(true); event != null; event = nextUntold(false)) {
            try {
                event.run();
            } catch (RuntimeException | LinkageError loggingFailed) {
                // There is nowhere left to report it, and the events behind it must still be told.
            }
        }
    }

    private @Nullable Runnable nextUntold(boolean first) {
        return lock.<@Nullable Runnable>get(() -> {
            if (first && telling) {
                return null;
            }
            telling = !untold.isEmpty();
            return untold.poll();
        });
    }

    private void tellAll(Consumer<PoolListener> event) {
        for (PoolListener listener : listeners) {
            tell(listener, event);
        }
    }

    private void tell(PoolListener listener, Consumer<PoolListener> event) {
        try {
            event.accept(listener);
        } catch (Throwable failure) {
            LOG.log(Level.WARNING, subject + " has a listener that failed", Secrets.mask(failure));
        }
    }
}
