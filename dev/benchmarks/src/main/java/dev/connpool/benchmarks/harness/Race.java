package dev.connpool.benchmarks.harness;

import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/**
 * Times rivals on one server. A server's speed drifts, so they take many short turns in changing order, and a ratio is
 * the median of the rounds' ratios.
 */
public final class Race {
    private static final Duration TURN = Duration.ofMillis(100);
    private static final int WARM_UP_ROUNDS = Integer.getInteger("warmup", 8);

    /** One call, which throws if the answer is wrong. */
    @FunctionalInterface
    public interface Work {
        /** Makes the call on the key that a random, non-negative number picks. */
        void run(int random) throws Exception;
    }

    private record Rival(int threads, int batch, Work work, Histogram micros) {}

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
    public Race add(String name, int threads, int batch, Work work) {
        rivals.put(name, new Rival(threads, batch, work, new ConcurrentHistogram(60_000_000L, 2)));
        return this;
    }

    /** Runs the race and prints a line for each rival. */
    public void run() throws Exception {
        warmUp();
        measure();
    }

    public void warmUp() throws Exception {
        runRounds(WARM_UP_ROUNDS);
    }

    public void measure() throws Exception {
        List<List<Double>> rates = runRounds(rounds);
        System.out.println(title);
        Iterator<List<Double>> inOrder = rates.iterator();
        rivals.forEach((name, rival) -> {
            List<Double> own = inOrder.next();
            List<Double> ratios = Turns.ratios(rates.get(0), own);
            System.out.printf(
                    "  %-22s %,9.0f /s   ours is %5.2fx (quartiles %.2f to %.2f)   p99.9 %7.2f ms   worst %7.2f ms%n",
                    name,
                    Turns.median(own),
                    Turns.median(ratios),
                    Turns.quantile(ratios, 0.25),
                    Turns.quantile(ratios, 0.75),
                    rival.micros.getValueAtPercentile(99.9) / 1e3,
                    rival.micros.getMaxValue() / 1e3);
        });
    }

    private List<List<Double>> runRounds(int count) throws Exception {
        rivals.values().forEach(rival -> rival.micros.reset());
        return Turns.take(count, List.copyOf(rivals.values()), Race::callsASecond);
    }

    private static double callsASecond(Rival rival) throws Exception {
        Callers.Call call = () -> rival.work.run(ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE));
        return rival.batch * Callers.rate(rival.threads, TURN, call, nanos -> rival.micros.recordValue(nanos / 1000));
    }
}
