package dev.connpool.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullAndEmptySource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a return makes of the borrower's SQL, on a driver that the pool does not know. */
class SessionSqlTest extends PoolFixture {
    private final FakeDriver driver = new FakeDriver();
    private final PoolDataSource pool = start(on(driver));

    private List<String> undoing(String sql) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            try (Statement statement = connection.createStatement()) {
                statement.addBatch(sql);
            }
            driver.calls.clear();
        }
        return driver.calls.stream()
                .filter(call -> call.matches(".*\\.(set.*|rollback|execute)"))
                .map(call -> call.substring(call.indexOf('.') + 1))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "BEGIN",
                " begin ; insert into t values (1)",
                "BEGIN TRAN",
                "begin immediate",
                "# note\nstart transaction",
                "savepoint a",
                "set @@session.autocommit = 0",
                "SET IMPLICIT_TRANSACTIONS ON"
            })
    void aTransactionIsRolledBackBeforeTheModeChanges(String sql) throws SQLException {
        assertThat(undoing(sql)).startsWith("execute", "setAutoCommit", "rollback", "setAutoCommit");
        assertThat(undoing("select 1")).isEmpty();
    }

    @Test
    void aDatabaseMayRefuseToRollBackNothing() throws SQLException {
        driver.fail("Statement.execute", new SQLException("no transaction is active"));
        undoing("begin; commit");
        pool.getConnection().close();
        assertThat(driver.opened).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "use other, setCatalog setSchema",
        "SET CURRENT SCHEMA = other, setSchema",
        "alter session set current_schema = other, setSchema",
        "set transaction isolation level snapshot, setTransactionIsolation"
    })
    void aSettingIsRestoredOnce(String sql, String calls) throws SQLException {
        assertThat(undoing(sql)).containsExactly(calls.split(" "));
        assertThat(undoing("select 1")).isEmpty();
    }

    @ParameterizedTest
    @NullAndEmptySource
    @ValueSource(
            strings = {
                "update users\nset role = 'admin', schema = 'a';",
                "begin my_package.run(?); end;",
                "set transaction read only",
                "set @role = 1",
                "set time_zone = '+00:00'",
                "/* use other",
                "-- begin",
                ";;s"
            })
    void otherStatementsCostNothing(String sql) throws SQLException {
        assertThat(undoing(sql)).isEmpty();
        pool.getConnection().close();
        assertThat(driver.opened).hasSize(1);
    }

    @Test
    void aRoleThatCannotBeRestoredCostsTheConnection() throws SQLException {
        undoing("set role admin");
        pool.getConnection().close();
        assertThat(driver.opened).hasSize(2);
    }
}
