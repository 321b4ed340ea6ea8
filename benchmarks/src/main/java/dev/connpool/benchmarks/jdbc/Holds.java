package dev.connpool.benchmarks.jdbc;

import dev.connpool.benchmarks.pool.Fork;
import dev.connpool.benchmarks.pool.Table;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/** Holds the connections of a driver that does nothing for times from 10 µs to 10 ms, and prints the figures. */
final class Holds {
    static final List<Long> MICROS = List.of(10L, 100L, 1_000L, 10_000L);
    static final List<String> COLUMNS =
            List.of("k/s, closed loop", "worst, ms", "k/s, fixed rate", "p99, ms", "worst, ms");

    /** A park is never shorter than about this, so a shorter hold keeps the processor. */
    private static final long SHORTEST_PARK_NANOS = 50_000;

    private static final Duration SETTLE = Duration.ofMillis(250);

    private Holds() {}

    /** A table for each hold. The fixed rate is near what HikariCP manages in a closed loop. */
    static List<Table> tables(List<String> jvm, List<JdbcPool> pools) throws IOException {
        int count = MICROS.size() * COLUMNS.size();
        double[] limits = Fork.figures(jvm, Holds.class, count, JdbcPool.HIKARI.name());
        List<String> arguments = new ArrayList<>(List.of(""));
        List<Table> tables = new ArrayList<>();
        for (int i = 0; i < MICROS.size(); i++) {
            double rate = Main.rate(1000 * limits[i * COLUMNS.size()]);
            arguments.add(String.valueOf(rate));
            tables.add(
                    new Table("Holds of %d µs; a fixed rate of %.0f a second".formatted(MICROS.get(i), rate), COLUMNS));
        }
        for (JdbcPool pool : pools) {
            arguments.set(0, pool.name());
            double[] figures = Fork.figures(jvm, Holds.class, count, arguments.toArray(String[]::new));
            for (int i = 0; i < tables.size(); i++) {
                tables.get(i)
                        .rows()
                        .put(pool.label, Arrays.copyOfRange(figures, i * COLUMNS.size(), (i + 1) * COLUMNS.size()));
            }
        }
        return tables;
    }

    /** Takes the pool and then, for each hold, the fixed rate; with none, it runs only the closed loops. */
    public static void main(String[] args) throws Exception {
        JdbcPool pool = JdbcPool.valueOf(args[0]);
        NoOpDriver.register();
        JdbcPool.Lender lender = pool.start(NoOpDriver.URL);
        int threads = pool == JdbcPool.NO_POOL ? JdbcPool.SIZE : Selects.PLATFORM_THREADS;
        List<Double> figures = new ArrayList<>();
        for (int i = 0; i < MICROS.size(); i++) {
            long nanos = 1000 * MICROS.get(i);
            Load.Request request = thread -> lender.lend(connection -> hold(nanos));
            double[] closed =
                    new Load(threads, Thread::new, 0, 1).run(i == 0 ? Selects.WARM_UP : SETTLE, Load.MEASURED, request);
            double[] fixed = args.length == 1
                    ? new double[closed.length]
                    : new Load(threads, Thread::new, Double.parseDouble(args[1 + i]), 1)
                            .run(SETTLE, Load.MEASURED, request);
            figures.addAll(List.of(closed[0], closed[4], fixed[0], fixed[2], fixed[4]));
        }
        System.out.println(
                figures.stream().map(String::valueOf).collect(Collectors.joining(" ", Fork.RESULT_PREFIX + " ", "")));
        System.exit(0);
    }

    private static long hold(long nanos) {
        long end = System.nanoTime() + nanos;
        for (long left = nanos; left > 0; left = end - System.nanoTime()) {
            if (nanos >= SHORTEST_PARK_NANOS) {
                LockSupport.parkNanos(left);
            }
        }
        return end;
    }
}
