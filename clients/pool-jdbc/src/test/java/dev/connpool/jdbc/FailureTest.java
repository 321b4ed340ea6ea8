package dev.connpool.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.util.Throwables.getStackTrace;

import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.dao.TransientDataAccessResourceException;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;

/** Which failures cost a connection, and what a borrower is told when there is none. */
class FailureTest extends PoolFixture {
    private final FakeDriver driver = new FakeDriver();

    static List<Throwable> fatal() {
        SQLException batch = new BatchUpdateException("batch", "22000", new int[0]);
        batch.setNextException(new SQLException("terminated", "57P01"));
        return List.of(
                new SQLException("link failure", "08S01"),
                new SQLException("idle in transaction", "25P03"),
                new SQLException("ORA-02399: exceeded maximum connect time", "61000", 2399),
                new SQLRecoverableException("no more data"),
                new SQLNonTransientConnectionException("closed"),
                new SQLException("wrapped", new SQLException("I/O error", "08006")),
                batch,
                new ArrayIndexOutOfBoundsException("halfway through a reply"),
                new StackOverflowError());
    }

    static List<Throwable> harmless() {
        SQLException circular = new SQLException("circular", "22000");
        circular.initCause(new SQLException("its cause", circular));
        return List.of(
                new SQLException("duplicate key", "23505"),
                new SQLException("deadlock", "40001"),
                new SQLException("ORA-00060: deadlock", "61000", 60),
                new SQLException("not supported", "0A000"),
                new SQLException("no state"),
                new SQLException("running with the --secure-file-priv option", "HY000", 1290),
                new SQLTimeoutException("cancelled", "70100"),
                new SQLTransientConnectionException("an application's own signal", "45000"),
                circular);
    }

    private int connectionsOpenedAfter(Throwable failure, PoolDataSourceBuilder builder) throws SQLException {
        PoolDataSource pool = start(builder);
        driver.fail("Statement.execute", failure);
        try (Connection connection = pool.getConnection()) {
            assertThatThrownBy(() -> connection.createStatement().execute("")).isSameAs(failure);
        }
        driver.heal();
        pool.getConnection().close();
        return driver.opened.size();
    }

    @ParameterizedTest
    @MethodSource("fatal")
    void aLostConnectionIsReplaced(Throwable failure) throws SQLException {
        assertThat(connectionsOpenedAfter(failure, on(driver))).isEqualTo(2);
    }

    @ParameterizedTest
    @MethodSource("harmless")
    void aRefusedStatementKeepsItsConnection(Throwable failure) throws SQLException {
        assertThat(connectionsOpenedAfter(failure, on(driver))).isOne();
    }

    @Test
    void anUnknownStateIsFatalIfTheDriverHasClosedTheConnection() throws SQLException {
        driver.on("Connection.isClosed", arguments -> true);
        assertThat(connectionsOpenedAfter(new SQLException("killed", "ZZ999"), on(driver)))
                .isEqualTo(2);
    }

    @Test
    void theApplicationCanNameFurtherFatalFailures() throws SQLException {
        PoolDataSourceBuilder builder = on(driver).discardIf(failure -> "25006".equals(failure.getSQLState()));
        assertThat(connectionsOpenedAfter(new SQLException("read-only", "25006"), builder))
                .isEqualTo(2);
    }

    @Test
    void aTimeoutIsTransient() throws SQLException {
        PoolDataSource pool =
                start(on(driver).pool(oneConnection().maxWait(Duration.ZERO).build()));
        try (Connection only = pool.getConnection()) {
            SQLException failure = (SQLException) catchThrowable(pool::getConnection);
            assertThat((Throwable) failure)
                    .isInstanceOf(SQLTransientConnectionException.class)
                    .hasCauseInstanceOf(PoolTimeoutException.class)
                    .hasMessageContaining("jdbc");
            assertThat(new SQLExceptionSubclassTranslator().translate("borrow", null, failure))
                    .isInstanceOf(TransientDataAccessResourceException.class);
            assertThatExceptionOfType(CannotGetJdbcConnectionException.class)
                    .isThrownBy(() -> new JdbcTemplate(pool).execute("select 1"));
        }
    }

    /** A borrower waits out an outage for as long as its deadline. */
    private PoolDataSource impatient() {
        return start(
                on(driver).pool(oneConnection().maxWait(Duration.ofMillis(50)).build()));
    }

    @Test
    void anOutageIsTransientAndKeepsItsCause() {
        SQLException refused = new SQLException("refused", "08001");
        driver.fail("DataSource.getConnection", refused);
        assertThatExceptionOfType(SQLTransientConnectionException.class)
                .isThrownBy(impatient()::getConnection)
                .withCauseInstanceOf(PoolUnavailableException.class)
                .havingRootCause()
                .isSameAs(refused);
    }

    @Test
    void aRefusedLoginKeepsItsStateAndHidesItsPassword() {
        driver.fail(
                "DataSource.getConnection",
                new SQLException(
                        "bad login s3cret",
                        "28000",
                        1045,
                        new IllegalStateException("for jdbc:x://db?password=other-s3cret2")));
        PoolDataSource pool = start(on(driver).username("app").password("s3cret"));
        assertThatExceptionOfType(SQLInvalidAuthorizationSpecException.class)
                .isThrownBy(pool::getConnection)
                .withMessageContaining("bad login")
                .satisfies(failure -> {
                    assertThat(failure.getSQLState()).isEqualTo("28000");
                    assertThat(failure.getErrorCode()).isEqualTo(1045);
                    assertThat(getStackTrace(failure)).doesNotContain("s3cret");
                });
        assertThat(pool + " " + pool.stats() + new Credentials("app", "s3cret")).doesNotContain("s3cret");
    }

    @Test
    void aRefusedLoginIsNotRepeatedUntilTheCredentialsChange() throws SQLException {
        driver.fail("DataSource.getConnection", new SQLException("bad login", "28P01"));
        PoolDataSource pool = start(on(driver).username("app").password("old"));
        for (int i = 0; i < 50; i++) {
            assertThatExceptionOfType(SQLInvalidAuthorizationSpecException.class)
                    .isThrownBy(pool::getConnection);
        }
        assertThat(driver.calls).containsExactly("DataSource.getConnection");

        driver.heal();
        pool.rotateCredentials(new Credentials("app", "new"));
        pool.getConnection().close();
    }

    @Test
    void aSupplierOfTokensDoesNotMakeEachBorrowerLogIn() {
        driver.fail("DataSource.getConnection", new SQLException("bad login", "28P01"));
        PoolDataSource pool = start(on(driver)
                .credentials(() -> new Credentials("app", UUID.randomUUID().toString())));
        for (int i = 0; i < 50; i++) {
            assertThatExceptionOfType(SQLInvalidAuthorizationSpecException.class)
                    .isThrownBy(pool::getConnection);
        }
        assertThat(driver.calls).as("only the pool's own retries").hasSizeLessThan(10);
    }

    @Test
    void fatalStatesMayBeVendorCodes() throws SQLException {
        PoolDataSourceBuilder builder = on(driver).fatalSqlStates(List.of("57p99", " 1047 "));
        assertThat(connectionsOpenedAfter(new SQLException("not ready", "HY000", 1047), builder))
                .isEqualTo(2);
    }

    @Test
    void aServerThatStaysReadOnlyDoesNotCostALoginForEachWrite() throws SQLException {
        PoolDataSource pool = start(on(driver));
        driver.fail("Statement.execute", new SQLException("running with the --read-only option", "HY000", 1290));
        for (int i = 0; i < 50; i++) {
            assertThatExceptionOfType(SQLException.class)
                    .isThrownBy(() -> DatabaseFixture.borrowAndRun(pool, "insert"));
        }
        assertThat(driver.opened).hasSizeBetween(2, 25);
    }

    @Test
    void aUsersConnectionLimitIsTransient() {
        driver.fail("DataSource.getConnection", new SQLException("max_user_connections", "42000", 1226));
        assertThatExceptionOfType(SQLTransientConnectionException.class).isThrownBy(impatient()::getConnection);
    }

    @Test
    void aConnectionThatCannotBePreparedIsClosed() throws SQLException {
        driver.fail("Statement.execute", new SQLException("syntax error", "42601"));
        for (PoolDataSourceBuilder builder :
                List.of(on(driver).initSql("selct"), on(driver).validationQuery("selct"))) {
            driver.opened.clear();
            PoolDataSource pool = start(builder);
            assertThatExceptionOfType(SQLNonTransientConnectionException.class)
                    .isThrownBy(pool::getConnection)
                    .withMessageContaining("syntax error");
            assertThat(driver.opened.get(0).isClosed()).isTrue();
            pool.close();
        }
    }

    @Test
    void aClosedPoolIsNotTransient() {
        PoolDataSource pool = start(on(driver));
        pool.close();
        assertThatExceptionOfType(SQLNonTransientConnectionException.class)
                .isThrownBy(pool::getConnection)
                .withCauseInstanceOf(PoolClosedException.class);
    }

    @Test
    void anInterruptEndsTheWaitAndStaysSet() throws SQLException {
        PoolDataSource pool = start(on(driver));
        try (Connection only = pool.getConnection()) {
            Thread.currentThread().interrupt();
            Throwable failure = catchThrowable(pool::getConnection);
            assertThat(Thread.interrupted()).isTrue();
            assertThat(failure).isExactlyInstanceOf(SQLException.class);
        }
    }
}
