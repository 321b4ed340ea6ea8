package dev.connpool.recipes;

import dev.connpool.core.ResettingConnectionFactory;
import java.sql.Connection;
import java.sql.SQLException;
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
}
