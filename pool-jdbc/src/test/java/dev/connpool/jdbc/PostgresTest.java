package dev.connpool.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.PoolSettings;
import dev.connpool.test.jdbc.DatabaseProduct;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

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
}
