package dev.connpool.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.PoolSettings;
import dev.connpool.test.jdbc.DatabaseProduct;
import java.io.IOException;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PostgresTest extends DatabaseFixture {

    PostgresTest() throws IOException {
        super(DatabaseProduct.POSTGRESQL);
    }

    @Test
    void theManualsExampleWorks() throws SQLException {
        String url = database.url();
        String user = database.username();
        String password = database.password();
        PoolDataSource source = PoolDataSource.builder()
                .url(url)
                .username(user)
                .password(password)
                .pool(PoolSettings.builder().maxActive(10).build())
                .build();
        try (Connection connection = source.getConnection()) {
            assertThat(query(connection, "select current_user")).isEqualTo(user);
        }
        source.close();
    }

    @Test
    void theWholeSearchPathIsRestored() throws SQLException {
        for (PoolDataSourceBuilder builder : List.of(
                builder(),
                builder().property("currentSchema", "my-app,public"),
                builder().initSql("set search_path to pg_temp, public").autoCommit(false))) {
            PoolDataSource pool = start(builder);
            String path = query(pool, "show search_path");
            try (Connection connection = pool.getConnection()) {
                connection.setSchema("public");
                if (!connection.getAutoCommit()) {
                    connection.commit();
                }
            }
            assertThat(query(pool, "show search_path")).contains(",").isEqualTo(path);
            assertThat(pool.stats().opened()).isOne();
        }
    }

    @Test
    void cachedStatementsFollowTheRestoredSchema() throws SQLException {
        admin(
                "create schema tenant",
                "create table public.shape as select 1 as a",
                "create table tenant.shape as select 'two' as b, 3 as c");
        PoolDataSource pool = start(builder().property("prepareThreshold", "1"));
        for (String expected : List.of("two", "1", "two", "1")) {
            try (Connection connection = pool.getConnection()) {
                if (expected.equals("two")) {
                    connection.setSchema("tenant");
                }
                connection.setAutoCommit(false); // In a transaction the driver cannot retry a stale plan.
                var rows = connection.prepareStatement("select * from shape").executeQuery();
                rows.next();
                assertThat(rows.getString(1)).isEqualTo(expected);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"transaction", "always"})
    void aReadOnlyPoolEndsATransactionThatSqlBegan(String readOnlyMode) throws SQLException {
        PoolDataSource pool = start(builder().readOnly(true).property("readOnlyMode", readOnlyMode));
        String session = query(pool, sessionQuery());
        assertThat(activity(session, "query"))
                .as("a clean return sends nothing")
                .isEqualTo(sessionQuery());

        try (Connection connection = pool.getConnection()) {
            execute(connection, "begin isolation level repeatable read");
        }
        assertThat(activity(session, "state")).isEqualTo("idle");
        assertThat(query(pool, "show transaction_read_only")).isEqualTo(readOnlyMode.equals("always") ? "on" : "off");
    }

    @Test
    void whatALargeObjectDidAfterTheCommitIsRolledBack() throws SQLException {
        PoolDataSource pool = start(builder());
        String id = query(pool, "select lo_from_bytea(0, 'old')");
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            ResultSet rows = connection.createStatement().executeQuery("select " + id + "::oid");
            rows.next();
            Blob blob = rows.getBlob(1);
            connection.commit();
            blob.setBytes(1, "new".getBytes(UTF_8));
        }
        assertThat(query(pool, "select encode(lo_get(" + id + "), 'escape')")).isEqualTo("old");
    }

    private String activity(String session, String column) throws SQLException {
        try (Connection watcher = database.connect()) {
            return query(watcher, "select " + column + " from pg_stat_activity where pid = " + session);
        }
    }
}
