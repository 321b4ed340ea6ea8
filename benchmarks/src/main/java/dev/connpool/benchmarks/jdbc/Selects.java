package dev.connpool.benchmarks.jdbc;

import dev.connpool.benchmarks.pool.Fork;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Runs {@code select ?} through one pool, and prints the figures. */
final class Selects {
    static final int PLATFORM_THREADS = 50;
    static final int VIRTUAL_THREADS = 2000;
    static final Duration WARM_UP = Load.seconds("warmup", 3);

    private Selects() {}

    /** Takes the pool, the URL, whether the threads are virtual, and the requests a second or 0. */
    public static void main(String[] args) throws Exception {
        JdbcPool pool = JdbcPool.valueOf(args[0]);
        JdbcPool.Lender lender = pool.start(args[1]);
        boolean virtual = Boolean.parseBoolean(args[2]);
        double rate = Double.parseDouble(args[3]);
        int threads = pool == JdbcPool.NO_POOL ? JdbcPool.SIZE : virtual ? VIRTUAL_THREADS : PLATFORM_THREADS;
        ThreadFactory factory = virtual ? virtualThreads() : Thread::new;
        Load.Request request = thread -> lender.lend(connection -> select(connection, thread));

        Duration warmUp = WARM_UP;
        if (rate > 0) {
            // A cold JVM would fall behind the schedule, and carry that backlog into the measurement.
            new Load(threads, factory, 0, 1).run(WARM_UP, Duration.ofMillis(1), request);
            warmUp = Duration.ofSeconds(1);
        }
        double[] figures = new Load(threads, factory, rate, 1).run(warmUp, Load.MEASURED, request);
        System.out.println(DoubleStream.of(figures)
                .mapToObj(Double::toString)
                .collect(Collectors.joining(" ", Fork.RESULT_PREFIX + " ", "")));
        System.exit(0);
    }

    static ThreadFactory virtualThreads() {
        return new VirtualThreadTaskExecutor().getVirtualThreadFactory();
    }

    static long select(Connection connection, int value) throws SQLException {
        try (PreparedStatement select = connection.prepareStatement("select ?")) {
            select.setInt(1, value);
            try (ResultSet row = select.executeQuery()) {
                if (!row.next() || row.getInt(1) != value) {
                    throw new SQLException("Got another borrower's reply");
                }
                return value;
            }
        }
    }
}
