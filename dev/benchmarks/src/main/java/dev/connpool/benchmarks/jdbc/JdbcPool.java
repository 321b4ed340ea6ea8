package dev.connpool.benchmarks.jdbc;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import dev.connpool.jdbc.PoolDataSource;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.stone.beecp.BeeDataSource;
import org.stone.beecp.BeeDataSourceConfig;

/** The pools, on their defaults but for a fixed size and a deadline long enough to show any wait. */
public enum JdbcPool {
    CONNPOOL("PoolDataSource"),
    LEASE("ConnPool lease, no guards"),
    HIKARI("HikariCP"),
    BEECP("BeeCP"),
    DRUID("Druid"),
    AGROAL("Agroal"),
    /** A floor for the web application: requests at a steady rate all but never wait for a connection. */
    OVERSIZED("PoolDataSource, 5 times the size"),
    /** Each thread keeps a connection of its own. */
    NO_POOL("no pool");

    static final int SIZE = 10;
    private static final Duration MAX_WAIT = Duration.ofMinutes(1);

    final String label;

    JdbcPool(String label) {
        this.label = label;
    }

    /** Work on a borrowed connection. */
    interface Use {
        long apply(Connection connection) throws SQLException;
    }

    /** Borrows, works and returns. With no pool, the thread's number chooses the connection. */
    interface Lender {
        long lend(int thread, Use use) throws SQLException;
    }

    /** The URL holds the login. */
    Lender start(String url) throws SQLException {
        if (this == LEASE) {
            ConnectionPool<Connection> pool =
                    ConnectionPool.create("bare", () -> DriverManager.getConnection(url), settings());
            return (thread, use) -> {
                try (Lease<Connection> lease = pool.acquire()) {
                    return use.apply(lease.get());
                }
            };
        }
        if (this == NO_POOL) {
            Connection[] own = new Connection[SIZE];
            for (int i = 0; i < SIZE; i++) {
                own[i] = DriverManager.getConnection(url);
            }
            return (thread, use) -> use.apply(own[thread]);
        }
        DataSource pool = dataSource(url);
        return (thread, use) -> {
            try (Connection connection = pool.getConnection()) {
                return use.apply(connection);
            }
        };
    }

    /** Full before the load begins. Agroal's borrowers spin while it fills, which starves the thread that fills it. */
    DataSource dataSource(String url) throws SQLException {
        DataSource pool = create(url);
        List<Connection> all = new ArrayList<>();
        while (all.size() < size()) {
            all.add(pool.getConnection());
        }
        for (Connection connection : all) {
            connection.close();
        }
        return pool;
    }

    private DataSource create(String url) throws SQLException {
        Class<?> driver = DriverManager.getDriver(url).getClass();
        return switch (this) {
            case CONNPOOL, OVERSIZED ->
                PoolDataSource.builder().url(url).pool(settings()).build();
            case HIKARI -> {
                HikariConfig config = new HikariConfig();
                config.setJdbcUrl(url);
                config.setMaximumPoolSize(SIZE);
                config.setConnectionTimeout(MAX_WAIT.toMillis());
                yield new HikariDataSource(config);
            }
            case BEECP -> {
                BeeDataSourceConfig config = new BeeDataSourceConfig();
                config.setJdbcUrl(url);
                config.setDriverClassName(driver.getName());
                config.setInitialSize(SIZE);
                config.setMaxActive(SIZE);
                config.setMaxWait(MAX_WAIT.toMillis());
                yield new BeeDataSource(config);
            }
            case DRUID -> {
                DruidDataSource pool = new DruidDataSource();
                pool.setUrl(url);
                pool.setDriverClassName(driver.getName());
                pool.setInitialSize(SIZE);
                pool.setMaxActive(SIZE);
                pool.init(); // It has no deadline by default.
                yield pool;
            }
            // No initial size: a borrower that arrives during that fill can miss the connections, and wait in vain.
            case AGROAL ->
                AgroalDataSource.from(new AgroalDataSourceConfigurationSupplier()
                        .connectionPoolConfiguration(pool -> pool.maxSize(SIZE)
                                .acquisitionTimeout(MAX_WAIT)
                                .connectionFactoryConfiguration(
                                        factory -> factory.jdbcUrl(url).connectionProviderClass(driver))));
            case LEASE, NO_POOL -> throw new IllegalArgumentException(label + " is no data source");
        };
    }

    private int size() {
        return this == OVERSIZED ? 5 * SIZE : SIZE;
    }

    private PoolSettings settings() {
        return PoolSettings.builder()
                .initSize(size())
                .maxActive(size())
                .maxWait(MAX_WAIT)
                .build();
    }
}
