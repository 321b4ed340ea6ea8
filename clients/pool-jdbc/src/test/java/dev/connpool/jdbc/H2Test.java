package dev.connpool.jdbc;

import static dev.connpool.jdbc.DatabaseFixture.borrowAndRun;
import static dev.connpool.jdbc.DatabaseFixture.query;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class H2Test extends PoolFixture {
    private static final String TIMEOUT =
            "select setting_value from information_schema.settings where setting_name = 'QUERY_TIMEOUT'";

    @Test
    void neitherTheValidationsQueryTimeoutNorABorrowersStaysOnTheSession() throws SQLException {
        PoolDataSource pool = start(PoolDataSource.builder()
                .url("jdbc:h2:mem:")
                .validationQuery("select 1")
                .pool(oneConnection().build()));
        assertThat(query(pool, TIMEOUT)).isEqualTo("0");

        try (Connection connection = pool.getConnection()) {
            connection.prepareStatement("select 1").setQueryTimeout(7);
            assertThat(query(connection, TIMEOUT)).isEqualTo("7000");
        }
        assertThat(query(pool, TIMEOUT)).isEqualTo("0");
        assertThat(pool.stats().opened()).isOne();
    }

    @Test
    void aDatabaseInMemoryOutlivesTheResetOfItsOnlySession() throws SQLException {
        PoolDataSource pool = start(PoolDataSource.builder()
                .url("jdbc:h2:mem:" + UUID.randomUUID())
                .initSql("set @greeting = 'hello'")
                .pool(oneConnection().build()));
        borrowAndRun(
                pool, "create table notes (text varchar)", "insert into notes values ('add user; set role to admin')");
        String session = query(pool, "select session_id()");
        borrowAndRun(pool, "insert into notes values ($$; set @a = 1$$) // ; set @b = 2");
        assertThat(query(pool, "select session_id()")).isEqualTo(session);

        borrowAndRun(pool, "set @tenant = 'a'", "set @greeting = 'bye'");

        assertThat(query(pool, "select concat(@tenant, @greeting, count(*)) from notes"))
                .isEqualTo("hello2");
        assertThat(query(pool, "select count(*) from information_schema.sessions"))
                .isEqualTo("1");
    }

    @Test
    void norIsItLostIfNoSecondConnectionCanBeOpened() throws SQLException {
        PoolDataSource pool = start(PoolDataSource.builder()
                .url("jdbc:h2:mem:" + UUID.randomUUID())
                .initSql("create table notes (id int)")
                .pool(oneConnection().build()));
        borrowAndRun(pool, "insert into notes values (1)", "set @tenant = 'a'");
        assertThat(query(pool, "select count(*) from notes")).isEqualTo("1");
    }

    @Test
    void aDatabaseThatOnlyOneConnectionReachesKeepsThatConnection() throws SQLException {
        PoolDataSource pool = start(PoolDataSource.builder()
                .url("jdbc:h2:mem:")
                .pool(oneConnection().build()));
        borrowAndRun(pool, "create schema other", "create table notes as select 1", "set schema other");
        try (Connection connection = pool.getConnection()) {
            connection.createStatement().cancel();
        }
        assertThat(query(pool, "select count(*) from notes")).isEqualTo("1");
    }
}
