package dev.connpool.benchmarks.ssdb;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/**
 * Times rivals on one server. A server's speed drifts, so they take many short turns in changing order, and a ratio is
 * the median of the rounds' ratios.
 */
public final class Race {
    private static final Duration TURN = Duration.ofMillis(100);
    private static final int WARM_UP_ROUNDS = Integer.getInteger("warmup", 8);

    /** Shared by all races, so that no measured turn has to start threads. */
    private static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "caller");
        thread.setDaemon(true);
        return thread;
    });

    /** One call, which throws if the answer is wrong. */
    @FunctionalInterface
    public interface Work {
        /** Makes the call on the key that a random, non-negative number picks. */
        void run(int random) throws Exception;
    }

    private record Rival(int threads, int batch, Work work, List<Double> rates, Histogram micros) {}

    private final String title;
    private final int rounds;
    private final Map<String, Rival> rivals = new LinkedHashMap<>();

    /** A race of so many measured rounds. */
    public Race(String title, int rounds) {
        this.title = title;
        this.rounds = rounds;
    }

    /** Throws unless a call was answered rightly. */
    public static void check(boolean right) {
        if (!right) {
            throw new IllegalStateException("A call got the wrong answer");
        }
    }

    /** Adds a rival. The first is the one that the others are compared with. */
    public Race add(String name, int threads, Work work) {
        return add(name, threads, 1, work);
    }

    /** Adds a rival whose work makes a batch of calls each time. */
    Race add(String name, int threads, int batch, Work work) {
        rivals.put(name, new Rival(threads, batch, work, new ArrayList<>(), new ConcurrentHistogram(60_000_000L, 2)));
        return this;
    }

    /** Runs the race and prints a line for each rival. */
    public void run() throws InterruptedException, ExecutionException {
        warmUp();
        measure();
    }

    void warmUp() throws InterruptedException, ExecutionException {
        runRounds(WARM_UP_ROUNDS);
    }

    void measure() throws InterruptedException, ExecutionException {
        runRounds(rounds);
        Rival first = rivals.values().iterator().next();
        System.out.println(title);
        rivals.forEach((name, rival) -> {
            List<Double> ratios = IntStream.range(0, rounds)
                    .mapToObj(round -> first.rates.get(round) / rival.rates.get(round))
                    .toList();
            System.out.printf(
                    "  %-22s %,9.0f /s   ours is %5.2fx (quartiles %.2f to %.2f)   p99.9 %7.2f ms   worst %7.2f ms%n",
                    name,
                    quantile(rival.rates, 0.5),
                    quantile(ratios, 0.5),
                    quantile(ratios, 0.25),
                    quantile(ratios, 0.75),
                    rival.micros.getValueAtPercentile(99.9) / 1e3,
                    rival.micros.getMaxValue() / 1e3);
        });
    }

    private void runRounds(int count) throws InterruptedException, ExecutionException {
        List<Rival> order = new ArrayList<>(rivals.values());
        for (Rival rival : order) {
            rival.rates.clear();
            rival.micros.reset();
        }
        for (int round = 0; round < count; round++) {
            Collections.shuffle(order);
            for (Rival rival : order) {
                rival.rates.add(turn(rival));
            }
        }
    }

    /** Calls a second. */
    private static double turn(Rival rival) throws InterruptedException, ExecutionException {
        long start = System.nanoTime();
        long end = start + TURN.toNanos();
        Callable<Long> caller = () -> {
            long calls = 0;
            for (long now = System.nanoTime(); now < end; calls++) {
                rival.work.run(ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE));
                long before = now;
                now = System.nanoTime();
                rival.micros.recordValue((now - before) / 1000);
            }
            return calls;
        };
        long calls = 0;
        for (Future<Long> result : THREADS.invokeAll(Collections.nCopies(rival.threads, caller))) {
            calls += result.get();
        }
        return calls * rival.batch * 1e9 / (System.nanoTime() - start);
    }

    private static double quantile(List<Double> values, double share) {
        return values.stream().sorted().toList().get((int) Math.round(share * (values.size() - 1)));
    }
}
