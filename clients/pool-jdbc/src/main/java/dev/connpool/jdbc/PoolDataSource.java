package dev.connpool.jdbc;

import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolStats;
import dev.connpool.jdbc.internal.Connector;
import dev.connpool.jdbc.internal.GuardedConnection;
import dev.connpool.jdbc.internal.PhysicalConnection;
import dev.connpool.jdbc.internal.SqlErrors;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.Duration;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe pool of JDBC connections. Closing a connection returns it: its open statements are closed, its
 * transaction is rolled back, and whatever its setters changed is restored.
 */
public class PoolDataSource extends ForwardingPoolOwner implements DataSource {
    private final ConnectionPool<PhysicalConnection> pool;
    private final Connector connector;
    private final boolean autoCommit;
    private final @Nullable String validationQuery;
    private volatile @Nullable PrintWriter logWriter;

    // Neither private nor in a final class, so that Spring can make a proxy of it, as @RefreshScope does.
    PoolDataSource(
            ConnectionPool<PhysicalConnection> pool,
            Connector connector,
            boolean autoCommit,
            @Nullable String validationQuery) {
        super(pool);
        this.pool = pool;
        this.connector = connector;
        this.autoCommit = autoCommit;
        this.validationQuery = validationQuery;
    }

    /** A builder, which needs at least a URL. */
    public static PoolDataSourceBuilder builder() {
        return new PoolDataSourceBuilder();
    }

    /**
     * Borrows a connection, waiting for at most {@code max-wait}. The cause of each failure is the pool's exception.
     *
     * @throws java.sql.SQLTransientConnectionException if none is free in time, or the database cannot be reached
     * @throws java.sql.SQLInvalidAuthorizationSpecException if the database refuses the login
     * @throws java.sql.SQLNonTransientConnectionException if the pool is closed, or its settings cannot work
     * @throws SQLException if the thread is interrupted while it waits; its interrupt flag stays set
     */
    @Override
    public Connection getConnection() throws SQLException {
        Lease<PhysicalConnection> lease;
        try {
            lease = connector.acquire(pool);
        } catch (PoolException failure) {
            throw SqlErrors.translate(failure);
        }
        return GuardedConnection.of(lease);
    }

    /** Not supported, since all connections of a pool share one login. */
    @Override
    public Connection getConnection(String username, String password) throws SQLException {
        throw new SQLFeatureNotSupportedException(
                "The connections of a pool share one login: use getConnection(), and a pool for each user");
    }

    /** Logs in with these from now on. Idle connections are replaced at once, and those in use when they return. */
    public void rotateCredentials(Credentials credentials) {
        connector.setCredentials(credentials);
        evictAll();
    }

    /** The counts at this moment. */
    public PoolStats stats() {
        return pool.stats();
    }

    /** Whether connections are lent in auto-commit mode, going by the builder: true unless it was set to false. */
    public boolean isAutoCommit() {
        return autoCommit;
    }

    /** The query that validates connections, or null if the driver's {@code isValid} does. */
    public @Nullable String validationQuery() {
        return validationQuery;
    }

    // Spring Boot finds the next three by name when it derives a data source for Flyway, Liquibase or SQL scripts.

    /** The URL as it was given, or null if connections come from another data source. */
    public @Nullable String getUrl() {
        return connector.url();
    }

    /** The user that the next connection logs in as. */
    public @Nullable String getUsername() {
        return connector.credentials().username();
    }

    /** The driver's class, or null if connections come from another data source. */
    public @Nullable String getDriverClassName() {
        return connector.driverClassName();
    }

    /** {@code max-wait}, rounded up to seconds. */
    @Override
    public int getLoginTimeout() {
        return PhysicalConnection.wholeSeconds(settings().maxWait());
    }

    /** Sets {@code max-wait}. Zero, which JDBC reads as the default, changes nothing. */
    @Override
    public void setLoginTimeout(int seconds) {
        if (seconds != 0) {
            reconfigure(
                    settings().toBuilder().maxWait(Duration.ofSeconds(seconds)).build());
        }
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return logWriter;
    }

    /** Keeps the writer for {@link #getLogWriter}. The pool logs through {@link System.Logger}. */
    @Override
    public void setLogWriter(@Nullable PrintWriter logWriter) {
        this.logWriter = logWriter;
    }

    @Override
    public Logger getParentLogger() {
        return Logger.getLogger("dev.connpool");
    }

    /** This object, or else the {@linkplain PoolDataSourceBuilder#dataSource data source} behind it. */
    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        if (notNull(type, "type").isInstance(this)) {
            return type.cast(this);
        }
        DataSource source = connector.dataSource();
        if (source == null) {
            throw new SQLException(this + " does not wrap a " + type.getName());
        }
        return type.isInstance(source) ? type.cast(source) : source.unwrap(type);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) throws SQLException {
        DataSource source = connector.dataSource();
        return notNull(type, "type").isInstance(this)
                || (source != null && (type.isInstance(source) || source.isWrapperFor(type)));
    }

    @Override
    public String toString() {
        return pool.toString();
    }
}
