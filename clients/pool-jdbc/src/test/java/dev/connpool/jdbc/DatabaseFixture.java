package dev.connpool.jdbc;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.test.jdbc.DatabaseProduct;
import dev.connpool.test.jdbc.LocalDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import javax.sql.DataSource;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;

/** Tests on a real database. Each server starts once for the module, and ends with the JVM. */
@Tag("servers")
abstract class DatabaseFixture extends PoolFixture {
    private static final Map<DatabaseProduct, LocalDatabase> SERVERS = new EnumMap<>(DatabaseProduct.class);

    final LocalDatabase database;
    final Driver driver;
    final boolean isPostgres;

    DatabaseFixture(Driver driver) throws IOException {
        DatabaseProduct product = driver.product;
        this.driver = driver;
        assumeTrue(product.isInstalled() || "true".equals(System.getenv("CI")), product + " is not installed");
        if (!SERVERS.containsKey(product)) {
            SERVERS.put(product, LocalDatabase.start(product));
        }
        database = SERVERS.get(product);
        isPostgres = product == DatabaseProduct.POSTGRESQL;
    }

    String url() {
        return driver.url(database.url());
    }

    static ConditionFactory soon() {
        return await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(20));
    }

    PoolDataSourceBuilder builder() {
        return PoolDataSource.builder()
                .url(url())
                .username(database.username())
                .password(database.password())
                .pool(oneConnection().build());
    }

    /** Runs statements outside the pool. */
    void admin(String... statements) throws SQLException {
        try (Connection connection = database.connect()) {
            for (String sql : statements) {
                execute(connection, sql);
            }
        }
    }

    static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    static String query(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            rows.next();
            return rows.getString(1);
        }
    }

    static String query(DataSource pool, String sql) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return query(connection, sql);
        }
    }

    /** One borrower, which commits. */
    static void borrowAndRun(DataSource pool, String... statements) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            for (String sql : statements) {
                execute(connection, sql);
            }
            if (!connection.getAutoCommit()) {
                connection.commit();
            }
        }
    }

    /** Queries outside the pool. */
    String observe(String sql) throws SQLException {
        try (Connection connection = database.connect()) {
            return query(connection, sql);
        }
    }

    String sessionQuery() {
        return isPostgres ? "select pg_backend_pid()" : "select connection_id()";
    }

    String sleepQuery() {
        return isPostgres ? "select pg_sleep(600)" : "select sleep(600)";
    }
}
