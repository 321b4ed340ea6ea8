package dev.connpool.jdbc;

import static dev.connpool.jdbc.PoolDataSourceBuilder.notNull;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolStats;
import dev.connpool.jdbc.internal.PhysicalConnection;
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
 *
 * <p>Make one with the {@linkplain #builder builder}, or as a bean with {@linkplain PoolDataSourceBean setters}.
 */
public class PoolDataSource extends PoolDataSourceBean implements DataSource {
    private volatile @Nullable PrintWriter logWriter;

    /** A data source that is set up through its setters, and starts at its first {@link #getConnection()}. */
    public PoolDataSource() {
        this(new DatabasePools(builder()));
    }

    PoolDataSource(DatabasePools pools) {
        super(pools);
    }

    /** A builder, which needs at least a URL. */
    public static PoolDataSourceBuilder builder() {
        return new PoolDataSourceBuilder();
    }

    /**
     * Borrows a connection, waiting for at most {@code max-wait}. The cause of each failure is the pool's exception. With
     * replicas or lazy fetching, the borrow and its failures come with the first call that needs a server.
     *
     * @throws java.sql.SQLTransientConnectionException if none is free in time, or the database cannot be reached
     * @throws java.sql.SQLInvalidAuthorizationSpecException if the database refuses the login
     * @throws java.sql.SQLNonTransientConnectionException if the pool is closed, or its settings cannot work
     * @throws SQLException if the thread is interrupted while it waits; its interrupt flag stays set
     */
    @Override
    public Connection getConnection() throws SQLException {
        return pools.getConnection();
    }

    /** Not supported, since all connections of a pool share one login. */
    @Override
    public Connection getConnection(String username, String password) throws SQLException {
        throw new SQLFeatureNotSupportedException(
                "The connections of a pool share one login: use getConnection(), and a pool for each user");
    }

    /** Logs in with these from now on. Idle connections are replaced at once, and those in use when they return. */
    public void rotateCredentials(Credentials credentials) {
        pools.logInAs(notNull(credentials, "credentials"));
        evictAll();
    }

    /** The counts at this moment, of all its servers together. */
    public PoolStats stats() {
        return PoolStats.sum(pools().stream().map(ConnectionPool::stats).toList());
    }

    /** Whether connections are lent in auto-commit mode. */
    public boolean isAutoCommit() {
        return pools.builder.autoCommit;
    }

    /** The query that validates connections, or null if the driver's {@code isValid} does. */
    public @Nullable String validationQuery() {
        return pools.builder.validationQuery;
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
            setMaxWait(Duration.ofSeconds(seconds));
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
        DataSource source = pools.builder.dataSource;
        if (source == null) {
            throw new SQLException(this + " does not wrap a " + type.getName());
        }
        return type.isInstance(source) ? type.cast(source) : source.unwrap(type);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) throws SQLException {
        DataSource source = pools.builder.dataSource;
        return notNull(type, "type").isInstance(this)
                || (source != null && (type.isInstance(source) || source.isWrapperFor(type)));
    }

    @Override
    public String toString() {
        return pools.toString();
    }
}
