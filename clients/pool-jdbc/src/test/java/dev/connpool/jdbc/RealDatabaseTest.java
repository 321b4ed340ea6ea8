package dev.connpool.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.util.Throwables.getStackTrace;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The pool's promises on each real server and its driver. */
@ParameterizedClass
@EnumSource(Driver.class)
class RealDatabaseTest extends DatabaseFixture {
    private static final String COUNT = "select count(*) from items";

    RealDatabaseTest(Driver driver) throws IOException {
        super(driver);
    }

    @BeforeEach
    void createTable() throws SQLException {
        admin("create schema if not exists other", "drop table if exists items", "create table items (id int unique)");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void nothingPassesToTheNextBorrower(boolean autoCommit) throws SQLException {
        PoolDataSource pool = start(builder().autoCommit(autoCommit));
        String session = query(pool, sessionQuery());
        List<Object> original;
        try (Connection connection = pool.getConnection()) {
            original = ConnectionState.of(connection);
        }
        Statement real;
        try (Connection connection = pool.getConnection()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            connection.setReadOnly(true);
            connection.setAutoCommit(true);
            connection.setCatalog("other");
            connection.setSchema("other");
            connection.setHoldability(ResultSet.HOLD_CURSORS_OVER_COMMIT);
            connection.setNetworkTimeout(Runnable::run, 50_000);
            connection.setClientInfo("ApplicationName", "other");
            connection.getTypeMap().put("point", String.class);
            connection.setAutoCommit(!autoCommit);
            Statement leftOpen = connection.createStatement();
            leftOpen.executeQuery("select 1");
            real = leftOpen.unwrap(driver.statementType);
        }
        assertThat(real.isClosed()).isTrue();
        // The first of these ends in a rollback, which must not undo the reset.
        for (int borrow = 0; borrow < 2; borrow++) {
            try (Connection connection = pool.getConnection()) {
                assertThat(ConnectionState.of(connection)).isEqualTo(original);
                assertThat(query(connection, sessionQuery())).isEqualTo(session);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void norDoesWhatWasSetOnTheDriversOwnConnection(boolean autoCommit) throws SQLException {
        PoolDataSource pool = start(builder().autoCommit(autoCommit));
        List<Object> original;
        try (Connection connection = pool.getConnection()) {
            original = ConnectionState.of(connection);
        }
        try (Connection connection = pool.getConnection()) {
            Connection bare = connection.unwrap(driver.connectionType);
            bare.setAutoCommit(true);
            bare.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            bare.setCatalog("other");
            bare.setSchema("other");
            bare.setReadOnly(true);
        }
        try (Connection connection = pool.getConnection()) {
            assertThat(ConnectionState.of(connection)).isEqualTo(original);
        }
        assertThat(pool.stats().opened()).isOne();
    }

    @Test
    void anOpenTransactionIsRolledBackHoweverItBegan() throws SQLException {
        PoolDataSource pool = start(builder());
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            execute(connection, "insert into items values (1)");
        }
        try (Connection connection = pool.getConnection()) {
            execute(connection, "begin");
            execute(connection, "insert into items values (2)");
        }
        try (Connection connection = pool.getConnection()) {
            connection.setReadOnly(true);
            execute(connection, "begin");
        }
        assertThat(query(pool, COUNT)).isEqualTo("0");
        assertThat(pool.stats().opened()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"begin", "/* import */ START TRANSACTION", "-- import\nBegin Work;"})
    void alsoOnADriverThatThePoolDoesNotKnow(String begin) throws SQLException {
        FakeDriver unknown = new FakeDriver();
        unknown.on(
                "DataSource.getConnection",
                arguments ->
                        withoutItsName(DriverManager.getConnection(url(), database.username(), database.password())));
        PoolDataSource pool = start(on(unknown));
        try (Connection connection = pool.getConnection()) {
            execute(connection, begin);
            execute(connection, "insert into items values (1)");
        }
        assertThat(query(pool, COUNT)).isEqualTo("0");
        assertThat(pool.stats().opened()).isOne();
    }

    private static Connection withoutItsName(Connection real) {
        return (Connection) Proxy.newProxyInstance(
                RealDatabaseTest.class.getClassLoader(),
                new Class<?>[] {Connection.class},
                (self, method, arguments) ->
                        method.getName().equals("getMetaData") ? null : method.invoke(real, arguments));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatSqlSetIsRestoredOnTheSameConnection(boolean autoCommit) throws SQLException {
        admin("drop role if exists reader", "create role reader");
        String state = isPostgres
                ? "select concat_ws(' ', current_setting('search_path'), session_user, current_user,"
                        + " current_setting('transaction_isolation'))"
                : "select concat_ws(' ', database(), current_role(), @@tx_isolation)";
        List<String> changes = isPostgres
                ? List.of(
                        "SET search_path TO other",
                        "set session schema 'other'",
                        "select 1; set search_path=other",
                        "select pg_catalog.set_config('search_path', 'other', false)",
                        "select set_config('role', 'reader', false)",
                        "reset all",
                        "set role reader",
                        "set session authorization reader",
                        "set session characteristics as transaction isolation level serializable")
                : List.of(
                        "USE other",
                        "use`other`",
                        "set role reader",
                        "set session transaction isolation level serializable");
        PoolDataSource pool = start(builder().autoCommit(autoCommit).schema(isPostgres ? "public" : null));
        String original = query(pool, state);
        for (String sql : changes) {
            try (Connection connection = pool.getConnection()) {
                connection.prepareStatement(sql).execute();
                if (!autoCommit) {
                    connection.commit();
                }
                assertThat(query(connection, state)).as(sql).isNotEqualTo(original);
            }
            assertThat(query(pool, state)).as(sql).isEqualTo(original);
        }
        assertThat(pool.stats().opened()).isOne();
    }

    @Test
    void aRefusedOrTimedOutStatementKeepsTheSession() throws SQLException {
        PoolDataSource pool = start(builder());
        String session = query(pool, sessionQuery());
        String signal = isPostgres ? "do $$ begin raise 'no'; end $$" : "signal sqlstate '45000'";
        for (String sql : List.of("selct", "insert into items values (1), (1)", signal, sleepQuery())) {
            try (Connection connection = pool.getConnection()) {
                connection.setAutoCommit(false);
                Statement statement = connection.createStatement();
                statement.setQueryTimeout(1);
                assertThatExceptionOfType(SQLException.class).isThrownBy(() -> statement.execute(sql));
                statement.close();
                assertThatExceptionOfType(SQLException.class).isThrownBy(() -> statement.execute("select 1"));
            }
            assertThat(query(pool, sessionQuery())).as(sql).isEqualTo(session);
        }
    }

    @Test
    void aKilledSessionFailsOnce() throws SQLException {
        PoolDataSource pool = start(builder());
        String session = query(pool, sessionQuery());
        kill(session);
        assertThatExceptionOfType(SQLException.class).isThrownBy(() -> query(pool, "select 1"));
        assertThat(query(pool, sessionQuery())).isNotEqualTo(session);
    }

    @Test
    void validationHidesAKilledSessionAndBeginsNoTransaction() throws SQLException {
        PoolDataSource pool = start(builder()
                .autoCommit(false)
                .pool(oneConnection().validateAfter(Duration.ZERO).build()));
        String session = query(pool, sessionQuery());
        kill(session);
        assertThat(query(pool, sessionQuery())).isNotEqualTo(session);
        try (Connection connection = pool.getConnection()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE); // refused in a transaction
        }
    }

    private void kill(String session) throws SQLException {
        admin(isPostgres ? "select pg_terminate_backend(" + session + ", 60000)" : "kill " + session);
    }

    @Test
    void aNetworkTimeoutCostsTheConnectionSoThatNobodyReadsItsReply() throws SQLException {
        PoolDataSource pool = start(builder());
        String session = query(pool, sessionQuery());
        try (Connection connection = pool.getConnection()) {
            connection.setNetworkTimeout(Runnable::run, 50);
            assertThatExceptionOfType(SQLException.class).isThrownBy(() -> query(connection, sleepQuery()));
        }
        assertThat(query(pool, sessionQuery())).isNotEqualTo(session);
    }

    @ParameterizedTest
    @ValueSource(strings = {"abort", "close", "close the pool"})
    void anotherThreadCanEndARunningStatement(String how) throws Exception {
        PoolDataSource pool = start(builder());
        Connection connection = pool.getConnection();
        String session = query(connection, sessionQuery());
        CompletableFuture<Throwable> running = CompletableFuture.supplyAsync(
                () -> catchThrowable(() -> query(connection, sleepQuery())), task -> new Thread(task).start());
        String sleeping = isPostgres
                ? "select count(*) from pg_stat_activity where wait_event = 'PgSleep' and pid = "
                : "select count(*) from information_schema.processlist where state = 'User sleep' and id = ";
        try (Connection watcher = database.connect()) {
            soon().until(() -> query(watcher, sleeping + session).equals("1"));
        }

        switch (how) {
            case "abort" -> connection.abort(Runnable::run);
            case "close" -> connection.close();
            default -> pool.close(Duration.ZERO);
        }
        if (!how.equals("close the pool")) {
            assertThat(query(pool, sessionQuery())).isNotEqualTo(session);
        }
        assertThat(running.get(1, TimeUnit.MINUTES)).isInstanceOf(SQLException.class);
    }

    @Test
    void aWrongPasswordOrDatabaseIsNotTransient() {
        assertThatExceptionOfType(SQLInvalidAuthorizationSpecException.class)
                .isThrownBy(start(builder().password("wrong-s3cret"))::getConnection)
                .satisfies(failure -> assertThat(getStackTrace(failure)).doesNotContain("s3cret"));
        assertThatExceptionOfType(SQLNonTransientConnectionException.class)
                .isThrownBy(start(builder().url(url() + "_missing"))::getConnection)
                .withMessageContaining("_missing");
    }

    @Test
    void credentialsRotateWithoutARestart() throws SQLException {
        String user = isPostgres ? "rotating password " : "rotating@'127.0.0.1' identified by ";
        admin(
                "drop user if exists " + (isPostgres ? "rotating" : "rotating@'127.0.0.1'"),
                "create user " + user + "'old'");
        if (!isPostgres) {
            admin("grant all on tests.* to rotating@'127.0.0.1'");
        }
        PoolDataSource pool = start(builder().username("rotating").password("old"));
        String session;
        try (Connection held = pool.getConnection()) {
            admin("alter user " + user + "'new'");
            pool.rotateCredentials(new Credentials("rotating", "new"));
            session = query(held, sessionQuery());
        }
        assertThat(query(pool, sessionQuery())).isNotEqualTo(session);
    }

    @Test
    void aRestartUnderLoadLosesNoCommitAndNoConnection() throws Exception {
        PoolDataSource pool = start(builder().pool(oneConnection().maxActive(4).build()));
        Set<Integer> committed = ConcurrentHashMap.newKeySet();
        AtomicInteger ids = new AtomicInteger();
        AtomicInteger failures = new AtomicInteger();
        AtomicBoolean stop = new AtomicBoolean();
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<Object>> writers = Stream.generate(() -> threads.submit(() -> {
                    while (!stop.get()) {
                        try {
                            committed.add(insertInTransaction(pool, ids.incrementAndGet()));
                        } catch (SQLException outage) {
                            failures.incrementAndGet();
                            Thread.sleep(5); // leaves the server a processor to start on
                        }
                    }
                    return (Object) null;
                }))
                .limit(8)
                .toList();
        try {
            soon().until(() -> committed.size() > 100);
            assertThat(failures).hasValue(0);
            database.restart();
            int afterRestart = committed.size();
            soon().until(() -> committed.size() > afterRestart + 100);
        } finally {
            stop.set(true);
            threads.shutdown();
        }
        for (Future<Object> writer : writers) {
            writer.get();
        }

        assertThat(failures).hasPositiveValue();
        assertThat(pool.stats().busy()).isZero();
        try (Connection connection = pool.getConnection();
                Connection second = pool.getConnection();
                Connection third = pool.getConnection();
                Connection fourth = pool.getConnection()) {
            assertThat(List.of(second.isValid(30), third.isValid(30), fourth.isValid(30)))
                    .containsOnly(true);
            ResultSet rows = connection.createStatement().executeQuery("select id from items");
            while (rows.next()) {
                committed.remove(rows.getInt(1));
            }
        }
        assertThat(committed).isEmpty();
    }

    private static int insertInTransaction(PoolDataSource pool, int id) throws SQLException {
        try (Connection connection = pool.getConnection();
                PreparedStatement insert = connection.prepareStatement("insert into items values (?)")) {
            connection.setAutoCommit(false);
            insert.setInt(1, id);
            insert.executeUpdate();
            connection.commit();
            return id;
        }
    }
}
