package dev.connpool.jdbc;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.test.jdbc.DatabaseProduct;
import dev.connpool.test.jdbc.LocalDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.EnumMap;
import java.util.Map;
import javax.sql.DataSource;

/** Tests on a real database. Each server starts once for the module, and ends with the JVM. */
abstract class DatabaseFixture extends PoolFixture {
    private static final Map<DatabaseProduct, LocalDatabase> SERVERS = new EnumMap<>(DatabaseProduct.class);

    final LocalDatabase database;
    final boolean isPostgres;

    DatabaseFixture(DatabaseProduct product) throws IOException {
        assumeTrue(product.isInstalled() || "true".equals(System.getenv("CI")), product + " is not installed");
        if (!SERVERS.containsKey(product)) {
            SERVERS.put(product, LocalDatabase.start(product));
        }
        database = SERVERS.get(product);
        isPostgres = product == DatabaseProduct.POSTGRESQL;
    }

    PoolDataSourceBuilder builder() {
        return PoolDataSource.builder()
                .url(database.url())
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

    String sessionQuery() {
        return isPostgres ? "select pg_backend_pid()" : "select connection_id()";
    }

    String sleepQuery() {
        return isPostgres ? "select pg_sleep(600)" : "select sleep(600)";
    }
}
