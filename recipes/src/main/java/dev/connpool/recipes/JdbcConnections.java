package dev.connpool.recipes;

import dev.connpool.core.ResettingConnectionFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import javax.sql.DataSource;

/** Opens JDBC connections from a driver's own data source, and rolls back what a borrower left unfinished. */
public final class JdbcConnections implements ResettingConnectionFactory<Connection> {
    private final DataSource driver;

    /** Opens connections from {@code driver}, which should not pool them itself. */
    public JdbcConnections(DataSource driver) {
        this.driver = driver;
    }

    @Override
    public Connection open() throws SQLException {
        return driver.getConnection();
    }

    @Override
    public boolean isAlive(Connection connection) throws SQLException {
        return connection.isValid(5);
    }

    @Override
    public void reset(Connection connection) throws SQLException {
        if (!connection.getAutoCommit()) {
            connection.rollback();
            connection.setAutoCommit(true);
        }
        connection.setReadOnly(false);
    }

    /** A statement that the database refuses, such as a duplicate key, leaves its connection sound. */
    @Override
    public boolean isBroken(Connection connection, Throwable failure) {
        return !(failure instanceof SQLException refusal)
                || refusal instanceof SQLTimeoutException
                || refusal instanceof SQLRecoverableException
                || refusal instanceof SQLNonTransientConnectionException
                || refusal.getSQLState() == null
                || refusal.getSQLState().startsWith("08"); // the class of connection failures
    }

    /** A connection that retires is not reset first, and some drivers commit on close. */
    @Override
    public void close(Connection connection) throws SQLException {
        try (connection) {
            if (!connection.getAutoCommit()) {
                connection.rollback();
            }
        }
    }
}
