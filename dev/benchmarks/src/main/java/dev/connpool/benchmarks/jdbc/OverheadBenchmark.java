package dev.connpool.benchmarks.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** What a pool costs on a driver that costs nothing. Each object escapes, as it would into a framework. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class OverheadBenchmark {
    @Param
    public JdbcPool pool;

    private JdbcPool.Lender lender;

    @Setup
    public void start() throws ReflectiveOperationException, SQLException {
        NoOpDriver.register();
        lender = pool.start(NoOpDriver.URL);
    }

    @Benchmark
    public void borrow(Blackhole sink) throws SQLException {
        lender.lend(0, connection -> {
            sink.consume(connection);
            return 0;
        });
    }

    @Benchmark
    public long rows(Blackhole sink) throws SQLException {
        return lender.lend(0, connection -> readRows(connection, sink));
    }

    private static long readRows(Connection connection, Blackhole sink) throws SQLException {
        long sum = 0;
        try (PreparedStatement statement = connection.prepareStatement("select");
                ResultSet rows = statement.executeQuery()) {
            sink.consume(connection);
            sink.consume(statement);
            sink.consume(rows);
            while (rows.next()) {
                sum += rows.getInt(1);
            }
        }
        return sum;
    }
}
