package dev.connpool.benchmarks.jdbc;

import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Holds the connections of a driver that does nothing for times from 10 µs to 10 ms, and prints the tables. */
final class Holds {
    private static final String MICROS = System.getProperty("holds", "10,100,1000,10000");

    /** A park is never shorter than about this, so a shorter hold keeps the processor. */
    private static final long SHORTEST_PARK_NANOS = 50_000;

    private Holds() {}

    /** Takes the pools. */
    public static void main(String[] args) throws Exception {
        NoOpDriver.register();
        List<JdbcPool> pools = Stream.of(args).map(JdbcPool::valueOf).toList();
        Borrowers borrowers = new Borrowers(pools, NoOpDriver.URL, Selects.PLATFORM_THREADS, Thread::new);
        borrowers.warmUp(holdFor(SHORTEST_PARK_NANOS), Main.WARM_UP);
        for (String micros : MICROS.split(",", -1)) {
            Borrowers.Work hold = holdFor(1000 * Long.parseLong(micros));
            String title = "Holds of " + micros + " µs";
            System.out.println(borrowers.table(title, 0, hold).toMarkdown());
            System.out.println(borrowers
                    .table(title, borrowers.rateNearTheLimit(hold), hold)
                    .toMarkdown());
        }
        System.exit(0);
    }

    private static Borrowers.Work holdFor(long nanos) {
        return (connection, thread) -> {
            long end = System.nanoTime() + nanos;
            for (long left = nanos; left > 0; left = end - System.nanoTime()) {
                if (nanos >= SHORTEST_PARK_NANOS) {
                    LockSupport.parkNanos(left);
                }
            }
        };
    }
}
