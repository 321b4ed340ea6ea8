package dev.connpool.core;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.random.RandomGenerator;

/** Simulated time, in which tasks may sleep. Each task has a thread, but only one runs at a time, so a seed repeats exactly. */
final class SimulatedScheduler implements Scheduler {
    private static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "simulated");
        thread.setDaemon(true);
        return thread;
    });

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::number));
    private final List<Semaphore> parked = new ArrayList<>();
    private final Semaphore yielded = new Semaphore(0);
    private final Random random;

    /** How long a parked thread takes to get a processor. */
    Duration wakeUp = Duration.ZERO;

    /** Timers of up to a millisecond that the pool has set. */
    int shortTimers;

    private long now;
    private long count;
    private Throwable failure;

    private record Event(long at, long number, Runnable action) {}

    SimulatedScheduler(long seed) {
        random = new Random(seed);
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public RandomGenerator random() {
        return random;
    }

    @Override
    public Timer schedule(Runnable task, long delayNanos) {
        shortTimers += delayNanos > 0 && delayNanos <= 1_000_000 ? 1 : 0;
        return at(task, delayNanos);
    }

    private Timer at(Runnable task, long delayNanos) {
        Event event = new Event(now + Math.max(0, delayNanos), count++, task);
        events.add(event);
        return () -> events.remove(event);
    }

    @Override
    public void execute(Runnable task) {
        schedule(() -> switchTo(() -> THREADS.execute(() -> runAndYield(task))), 0);
    }

    private void runAndYield(Runnable task) {
        try {
            task.run();
        } catch (Throwable thrown) {
            failure = thrown;
        } finally {
            yielded.release();
        }
    }

    private void switchTo(Runnable start) {
        start.run();
        yielded.acquireUninterruptibly();
    }

    /** An unpark cannot be seen from here, so a parked thread is woken whenever anything has happened. */
    @Override
    public void parkUntil(long deadline) {
        Timer alarm = at(() -> {}, deadline - now);
        Semaphore turn = new Semaphore(0);
        parked.add(turn);
        yielded.release();
        turn.acquireUninterruptibly();
        alarm.cancel();
        if (!wakeUp.isZero()) {
            sleep(wakeUp);
        }
    }

    /** Only for a task. As deaf to interrupts as a socket. */
    void sleep(Duration time) {
        Semaphore turn = new Semaphore(0);
        at(() -> switchTo(turn::release), time.toNanos());
        yielded.release();
        turn.acquireUninterruptibly();
    }

    void run(Duration time) {
        long end = now + time.toNanos();
        while (!events.isEmpty() && events.peek().at <= end) {
            now = events.peek().at;
            while (!events.isEmpty() && events.peek().at == now) {
                events.remove().action.run();
            }
            List<Semaphore> toWake = List.copyOf(parked);
            parked.clear();
            toWake.forEach(turn -> switchTo(turn::release));
            if (failure != null) {
                throw new AssertionError(failure);
            }
        }
        now = end;
    }
}
