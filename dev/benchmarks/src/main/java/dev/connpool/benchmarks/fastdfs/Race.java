package dev.connpool.benchmarks.fastdfs;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Times contestants at the same job and prints a table row. They take turns in short rounds, starting with another each
 * time, so that a drift of the machine hits all alike. The figure is the median round, after the warm-up.
 */
final class Race implements AutoCloseable {
    private final ExecutorService executor;
    private final int threads;
    private final int warmUps;
    private final int rounds;
    private final Duration round;

    /** A round of zero length is one call. */
    Race(int threads, int warmUps, int rounds, Duration round) {
        this.executor = Executors.newFixedThreadPool(threads);
        this.threads = threads;
        this.warmUps = warmUps;
        this.rounds = rounds;
        this.round = round;
    }

    interface Job {
        void run() throws Exception;
    }

    /** Calls a second, for each contestant. {@code between} runs untimed before each turn. */
    List<Double> run(List<Job> jobs, Job between) throws Exception {
        double[][] rates = new double[jobs.size()][rounds];
        for (int r = -warmUps; r < rounds; r++) {
            for (int turn = 0; turn < jobs.size(); turn++) {
                int contestant = Math.floorMod(r + turn, jobs.size());
                between.run();
                rates[contestant][Math.max(r, 0)] = rate(jobs.get(contestant));
            }
        }
        return Arrays.stream(rates)
                .map(own -> Arrays.stream(own).sorted().toArray()[rounds / 2])
                .toList();
    }

    static void heading(String title, List<String> contestants) {
        System.out.printf(
                "%n| %s | %s |%n|---|%s%n", title, String.join(" | ", contestants), "---|".repeat(contestants.size()));
    }

    /** Each figure after the first comes with the first one's ratio to it. */
    static void row(String job, List<Double> rates, double scale) {
        StringBuilder row = new StringBuilder("| " + job + " |");
        for (int i = 0; i < rates.size(); i++) {
            double figure = rates.get(i) * scale;
            row.append(String.format(Locale.ROOT, figure < 100 ? " %.1f" : " %,.0f", figure));
            row.append(i == 0 ? " |" : String.format(Locale.ROOT, " (%.2fx) |", rates.get(0) / rates.get(i)));
        }
        System.out.println(row);
    }

    private double rate(Job job) throws InterruptedException, ExecutionException {
        long start = System.nanoTime();
        Callable<Long> loop = () -> {
            long calls = 0;
            do {
                job.run();
                calls++;
            } while (System.nanoTime() - start < round.toNanos());
            return calls;
        };
        long calls = 0;
        for (Future<Long> result : executor.invokeAll(Collections.nCopies(threads, loop))) {
            calls += result.get();
        }
        return calls * 1e9 / (System.nanoTime() - start);
    }

    @Override
    public void close() {
        executor.shutdownNow();
    }
}
