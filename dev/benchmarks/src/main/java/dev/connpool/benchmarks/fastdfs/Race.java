package dev.connpool.benchmarks.fastdfs;

import dev.connpool.benchmarks.harness.Callers;
import dev.connpool.benchmarks.harness.Turns;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** The shape of one row's measurement, and how it is printed. A round of zero length is one call. */
record Race(int threads, int warmUps, int rounds, Duration round) {
    /** Each contestant's calls a second in each round. {@code between} runs untimed before each turn. */
    List<List<Double>> run(List<Callers.Call> jobs, Callers.Call between) throws Exception {
        Turns.Turn<Callers.Call, Double> turn = job -> {
            between.run();
            return Callers.rate(threads, round, job, nanos -> {});
        };
        Turns.take(warmUps, jobs, turn);
        return Turns.take(rounds, jobs, turn);
    }

    static void heading(String title, List<String> contestants) {
        System.out.printf(
                "%n| %s | %s |%n|---|%s%n", title, String.join(" | ", contestants), "---|".repeat(contestants.size()));
    }

    /** The median rounds. Each after the first comes with the first one's ratio to it: the median of the rounds' ratios. */
    static void row(String job, List<List<Double>> rates, double scale) {
        StringBuilder row = new StringBuilder("| " + job + " |");
        for (int i = 0; i < rates.size(); i++) {
            double figure = Turns.median(rates.get(i)) * scale;
            row.append(String.format(Locale.ROOT, figure < 100 ? " %.1f" : " %,.0f", figure));
            double ratio = Turns.median(Turns.ratios(rates.get(0), rates.get(i)));
            row.append(i == 0 ? " |" : String.format(Locale.ROOT, " (%.2fx) |", ratio));
        }
        System.out.println(row);
    }
}
