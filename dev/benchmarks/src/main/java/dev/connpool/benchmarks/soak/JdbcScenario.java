package dev.connpool.benchmarks.soak;

import dev.connpool.jdbc.PoolDataSource;
import dev.connpool.test.jdbc.DatabaseProduct;
import dev.connpool.test.jdbc.LocalDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Borrowers of a PostgreSQL pool that commit, or leave a transaction or a setting behind, which the next must not find. */
final class JdbcScenario extends SingleServerScenario {
    private static final String SESSION = "select concat_ws(', ', current_setting('transaction_isolation'),"
            + " current_setting('transaction_read_only'), current_schema(), txid_current_if_assigned(), %d)";

    private final LocalDatabase database;
    private final PoolDataSource source;

    JdbcScenario(Environment environment) throws IOException, SQLException {
        this(environment, environment.closeAtEnd(LocalDatabase.start(DatabaseProduct.POSTGRESQL)));
    }

    private JdbcScenario(Environment environment, LocalDatabase database) throws SQLException {
        super("jdbc", LocalDatabase.HOST + ":" + database.port(), environment);
        this.database = database;
        try (Connection connection = database.connect()) {
            execute(connection, "create table writes (number bigint); create schema other");
        }
        source = environment.closeAtEnd(PoolDataSource.builder()
                .url(database.url(proxy.port()) + "?socketTimeout=" + Environment.NETWORK_TIMEOUT.toSeconds())
                .username(database.username())
                .password(database.password())
                .pool(Environment.POOL)
                .build());
    }

    @Override
    void call(int worker, Random random) throws SQLException {
        long write = ledger.next();
        try (Connection connection = source.getConnection()) {
            expectNewSession(connection, write);
            String insert = "insert into writes values (" + write + ")";
            switch (random.nextInt(6)) {
                case 0, 1 -> commit(write, () -> execute(connection, insert));
                case 2 -> {
                    connection.setAutoCommit(false);
                    execute(connection, insert);
                    commit(write, connection::commit);
                }
                case 3 -> {
                    connection.setAutoCommit(false);
                    execute(connection, insert);
                    tally.count("transactions left open");
                }
                case 4 -> {
                    execute(connection, "begin; " + insert);
                    tally.count("transactions left open");
                }
                default -> {
                    connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                    connection.setSchema("other");
                    connection.setReadOnly(true);
                    connection.createStatement().executeQuery("select 1");
                    tally.count("settings left changed");
                }
            }
        } catch (SQLException e) {
            // These classes stand for a broken connection and a shutdown. Any other may come from an inherited state.
            if (!String.valueOf(e.getSQLState()).matches("(08|57P).*")) {
                throw e;
            }
            tally.count("calls failed");
        }
    }

    private interface Commit {
        void run() throws SQLException;
    }

    private void commit(long write, Commit commit) throws SQLException {
        try {
            commit.run();
            ledger.acknowledged(write);
        } catch (SQLException e) {
            ledger.unknown(write);
            throw e;
        }
    }

    /** The number shows that the reply is this borrower's own. */
    private static void expectNewSession(Connection connection, long number) throws SQLException {
        expect(true, connection.getAutoCommit(), "auto-commit");
        expect(false, connection.isReadOnly(), "read-only");
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(SESSION.formatted(number))) {
            row.next();
            expect("read committed, off, public, " + number, row.getString(1), "the session");
        }
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    @Override
    List<Long> takeWrites() throws SQLException {
        List<Long> writes = new ArrayList<>();
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("delete from writes returning number")) {
            while (rows.next()) {
                writes.add(rows.getLong(1));
            }
        }
        return writes;
    }

    @Override
    PoolDataSource client() {
        return source;
    }

    @Override
    void stopServer() throws IOException {
        database.stop();
    }

    @Override
    void startServer() throws IOException {
        database.restart();
    }
}
