package dev.connpool.benchmarks.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Stream;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Runs {@code select ?} through the pools, and prints the tables. */
final class Selects {
    static final int PLATFORM_THREADS = 50;
    static final int VIRTUAL_THREADS = 2000;

    private Selects() {}

    /** Takes the URL, whether the threads are virtual, whether requests come at a fixed rate, and then the pools. */
    public static void main(String[] args) throws Exception {
        boolean virtual = Boolean.parseBoolean(args[1]);
        int threads = virtual ? VIRTUAL_THREADS : PLATFORM_THREADS;
        List<JdbcPool> pools = Stream.of(args).skip(3).map(JdbcPool::valueOf).toList();
        Borrowers borrowers = new Borrowers(pools, args[0], threads, virtual ? virtualThreads() : Thread::new);
        borrowers.warmUp(Selects::select, Main.WARM_UP);
        double rate = Boolean.parseBoolean(args[2]) ? borrowers.rateNearTheLimit(Selects::select) : 0;
        String title = "select ? on PostgreSQL, %d %sthreads on %d connections"
                .formatted(threads, virtual ? "virtual " : "", JdbcPool.SIZE);
        System.out.println(borrowers.table(title, rate, Selects::select).toMarkdown());
        System.exit(0);
    }

    static ThreadFactory virtualThreads() {
        return new VirtualThreadTaskExecutor().getVirtualThreadFactory();
    }

    private static void select(Connection connection, int value) throws SQLException {
        try (PreparedStatement select = connection.prepareStatement("select ?")) {
            select.setInt(1, value);
            try (ResultSet row = select.executeQuery()) {
                if (!row.next() || row.getInt(1) != value) {
                    throw new SQLException("Got another borrower's reply");
                }
            }
        }
    }
}
