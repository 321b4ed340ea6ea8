package dev.connpool.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.ShardingKey;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What a return undoes, and that it asks no more of the driver than it must. */
class ResetTest extends PoolFixture {
    private final FakeDriver driver = new FakeDriver();

    interface Use {
        void of(Connection connection) throws SQLException;
    }

    /** The calls of the return that a driver could send to its server. */
    private List<String> costOfReturn(PoolDataSource pool, Use use) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            use.of(connection);
            driver.calls.clear();
        }
        return driver.calls.stream()
                .map(call -> call.replace("Connection.", ""))
                .filter(
                        call -> !call.matches(
                                "isClosed|.etNetworkTimeout|getAutoCommit|getTypeMap|getClientInfo|clearWarnings|endRequest|.*close"))
                .toList();
    }

    static Stream<Arguments> changes() {
        return Stream.of(
                change("setAutoCommit", it -> it.setAutoCommit(false)),
                change("setReadOnly", it -> it.setReadOnly(true)),
                change("setTransactionIsolation", it -> it.setTransactionIsolation(8)),
                change("setCatalog", it -> it.setCatalog("other")),
                change("setSchema", it -> it.setSchema("other")),
                change("setHoldability", it -> it.setHoldability(ResultSet.HOLD_CURSORS_OVER_COMMIT)),
                change("setTypeMap", it -> it.setTypeMap(Map.of("point", String.class))),
                change("setTypeMap", it -> it.getTypeMap().put("point", String.class)),
                change("setClientInfo", it -> it.setClientInfo("ApplicationName", "other")),
                change("setClientInfo", it -> it.getClientInfo().setProperty("ApplicationName", "other")));
    }

    private static Arguments change(String setter, Use use) {
        return Arguments.of(setter, Named.of("its change", use));
    }

    @ParameterizedTest
    @MethodSource("changes")
    void aChangeIsUndoneWithOneCall(String setter, Use change) throws SQLException {
        PoolDataSource pool = start(on(driver));
        List<Object> original = ConnectionState.of(driver.opened.get(0));

        for (int borrow = 0; borrow < 2; borrow++) {
            assertThat(costOfReturn(pool, change)).containsExactly(setter);
            assertThat(ConnectionState.of(driver.opened.get(0))).isEqualTo(original);
        }
        assertThat(costOfReturn(pool, Connection::createStatement)).isEmpty();
        assertThat(driver.opened).hasSize(1);
    }

    @Test
    void whatTheBorrowerPutBackCostsNothing() throws SQLException {
        assertThat(costOfReturn(start(on(driver)), connection -> {
                    connection.setReadOnly(true);
                    connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                    connection.setAutoCommit(false);
                    connection.createStatement().execute("select 1");
                    connection.commit();
                    connection.setAutoCommit(true);
                    connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
                    connection.setReadOnly(false);
                    connection.getClientInfo();
                }))
                .isEmpty();
    }

    @Test
    void theRollbackHasThePoolsTimeoutAndComesBeforeAnythingThatCommits() throws SQLException {
        List<Integer> timeouts = new ArrayList<>();
        driver.on(
                "Connection.rollback",
                arguments -> timeouts.add(driver.opened.get(0).getNetworkTimeout()));
        assertThat(costOfReturn(start(on(driver)), connection -> {
                    connection.setSchema("other");
                    connection.setNetworkTimeout(Runnable::run, 1);
                    connection.setAutoCommit(false);
                    connection.createStatement().execute("insert");
                }))
                .containsExactly("rollback", "setAutoCommit", "setSchema");
        assertThat(timeouts).containsExactly(30_000);
        assertThat(driver.opened.get(0).getNetworkTimeout()).isZero();
    }

    @Test
    void withoutAutoCommitOnlyWorkSinceTheLastCommitIsRolledBack() throws SQLException {
        PoolDataSource pool = start(on(driver).autoCommit(false));
        assertThat(costOfReturn(pool, connection -> {})).isEmpty();
        assertThat(costOfReturn(pool, connection -> {
                    try (Statement statement = connection.createStatement()) {
                        statement.execute("insert");
                        connection.commit();
                    }
                    connection.getWarnings();
                    connection.clearWarnings();
                    assertThat(connection.getAutoCommit()).isFalse();
                }))
                .isEmpty();

        List<Use> unfinished = List.of(
                connection -> connection.rollback(connection.setSavepoint()),
                connection -> connection.getMetaData().getSchemas(),
                connection -> {
                    Statement statement = connection.createStatement();
                    connection.commit();
                    statement.execute("insert");
                },
                connection -> {
                    ResultSet rows = connection.createStatement().executeQuery("select");
                    connection.commit();
                    rows.updateRow();
                },
                connection -> {
                    connection.unwrap(FakeDriver.Vendor.class);
                    connection.commit();
                });
        for (Use use : unfinished) {
            assertThat(costOfReturn(pool, use)).containsExactly("rollback");
        }
    }

    @Test
    void theBuildersValuesAreTheOnesRestored() throws SQLException {
        PoolDataSource pool = start(on(driver)
                .autoCommit(false)
                .readOnly(true)
                .isolation(Isolation.SERIALIZABLE)
                .catalog("archive")
                .schema(" old "));
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(true);
            connection.setReadOnly(false);
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            connection.setCatalog("shop");
            connection.setSchema("main");
        }
        assertThat(ConnectionState.of(driver.opened.get(0)))
                .startsWith(false, true, Connection.TRANSACTION_SERIALIZABLE, "archive", "old");
    }

    @Test
    void aSetterThatFailedIsUndoneToo() throws SQLException {
        assertThat(costOfReturn(start(on(driver)), connection -> {
                    driver.fail("Connection.setReadOnly", new SQLException("half done", "25001"));
                    assertThatExceptionOfType(SQLException.class).isThrownBy(() -> connection.setReadOnly(false));
                    driver.heal();
                }))
                .containsExactly("setReadOnly");
    }

    @Test
    void aDriverThatLacksASettingStillPools() throws SQLException {
        driver.fail("Connection.getNetworkTimeout", new AbstractMethodError());
        driver.fail("Connection.getSchema", new SQLFeatureNotSupportedException());
        driver.fail("Connection.setSchema", new SQLFeatureNotSupportedException());
        PoolDataSource pool = start(on(driver));
        try (Connection connection = pool.getConnection()) {
            assertThatExceptionOfType(SQLException.class).isThrownBy(() -> connection.setSchema("other"));
        }
        pool.getConnection().close();
        assertThat(driver.opened).hasSize(1);
    }

    @Test
    void whatCannotBeUndoneCostsTheConnection() throws SQLException {
        PoolDataSource pool = start(on(driver));
        try (Connection connection = pool.getConnection()) {
            connection.setShardingKey(new ShardingKey() {});
        }
        try (Connection connection = pool.getConnection()) {
            assertThat(driver.opened).hasSize(2);
            connection.createStatement();
            driver.fail("Statement.close", new SQLException("stuck"));
        }
        driver.heal();
        pool.getConnection().close();
        assertThat(driver.opened).hasSize(3);
    }

    @Test
    void aConnectionThatRetiresIsRolledBackBeforeItsBorrowersCloseReturns() throws SQLException {
        PoolDataSource pool = start(on(driver).pool(oneConnection().initSize(0).build()));
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            connection.createStatement().execute("insert");
            pool.evictAll();
        }
        assertThat(driver.calls)
                .containsSubsequence("Connection.rollback", "Connection.close")
                .doesNotContain("Connection.abort", "Connection.commit");
    }

    @Test
    void aRollbackThatHangsIsAbortedAtOpenTimeout() throws SQLException {
        PoolDataSource pool = start(on(driver)
                .pool(oneConnection().openTimeout(Duration.ofMillis(500)).build()));
        CountDownLatch aborted = new CountDownLatch(1);
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            connection.createStatement();
            driver.on("Connection.abort", arguments -> {
                aborted.countDown();
                return null;
            });
            driver.on("Connection.rollback", arguments -> {
                aborted.await();
                throw new SQLException("socket closed", "08006");
            });
        }
        assertThat(aborted.getCount()).isZero();
        try (Connection connection = pool.getConnection()) {
            assertThat(connection.unwrap(FakeDriver.Vendor.class)).isNotSameAs(driver.opened.get(0));
        }
    }
}
