package dev.connpool.core;

import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.random.RandomGenerator;

/** A clock that moves only when told to, with real worker threads whose coming to rest can be awaited. */
final class TestScheduler implements Scheduler {
    private static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "test-worker");
        thread.setDaemon(true);
        return thread;
    });

    private final PriorityQueue<Timed> timers = new PriorityQueue<>(Comparator.comparingLong(Timed::dueAfterStart));
    private final Map<Thread, Long> parked = new ConcurrentHashMap<>();
    private final Map<Thread, Future<?>> blocked = new HashMap<>();
    private final Random random = new Random(1);
    private int running;
    private int timerRuns;
    private boolean refusingThreads;

    // Close to overflow, which the engine must survive as it would on System.nanoTime().
    private final long start = Long.MAX_VALUE - ofSeconds(20).toNanos();
    private volatile long now = start;

    private record Timed(long dueAfterStart, FutureTask<?> task) {}

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public RandomGenerator random() {
        return random;
    }

    Duration elapsed() {
        return ofNanos(now - start);
    }

    @Override
    public synchronized Timer schedule(Runnable task, long delayNanos) {
        FutureTask<?> future = new FutureTask<>(task, null);
        timers.add(new Timed(now - start + delayNanos, future));
        return () -> future.cancel(false);
    }

    @Override
    public synchronized void execute(Runnable task) {
        if (refusingThreads) {
            throw new OutOfMemoryError("unable to create native thread");
        }
        running++;
        THREADS.execute(() -> {
            try {
                task.run();
            } finally {
                finished();
            }
        });
    }

    private synchronized void finished() {
        running--;
        notifyAll();
    }

    @Override
    public void parkUntil(long deadline) {
        parked.put(Thread.currentThread(), deadline);
        if (now - deadline < 0) {
            LockSupport.park();
        }
        parked.remove(Thread.currentThread());
    }

    /** Whether the thread is parked until a time that has not come. */
    boolean isParked(Thread thread) {
        Long deadline = parked.get(thread);
        return deadline != null && now - deadline < 0;
    }

    /** Moves the clock without running the timers, as when the process is stopped. */
    void jump(Duration by) {
        now = nanoTime() + by.toNanos();
    }

    synchronized void refuseThreads(boolean refuse) {
        refusingThreads = refuse;
    }

    /** How many timer tasks have run. */
    int timerRuns() {
        return timerRuns;
    }

    /** Hangs a worker, as deaf to interrupts as a socket's connect. */
    void hangUntil(CompletableFuture<?> end) {
        synchronized (this) {
            blocked.put(Thread.currentThread(), end);
            notifyAll();
        }
        end.join();
        synchronized (this) {
            blocked.remove(Thread.currentThread());
        }
    }

    /** Returns once every worker has finished or hangs. */
    synchronized void settle() {
        while (running > blocked.size() || blocked.values().stream().anyMatch(Future::isDone)) {
            try {
                wait(10);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    /** Moves the clock, running each timer task at its time and letting the workers settle after it. */
    void advance(Duration by) {
        long target = now - start + by.toNanos();
        settle();
        for (Timed next = nextDue(target); next != null; next = nextDue(target)) {
            moveTo(next.dueAfterStart());
            timerRuns += next.task().isCancelled() ? 0 : 1;
            next.task().run();
            if (!next.task().isCancelled()) {
                assertThat(next.task()).succeedsWithin(Duration.ZERO);
            }
            settle();
        }
        moveTo(target);
    }

    private synchronized Timed nextDue(long target) {
        Timed next = timers.peek();
        boolean due = next != null && next.dueAfterStart() <= target;
        return due ? timers.poll() : null;
    }

    private void moveTo(long afterStart) {
        now = start + Math.max(afterStart, now - start);
        parked.forEach((thread, deadline) -> {
            if (now - deadline >= 0) {
                LockSupport.unpark(thread);
            }
        });
    }
}
