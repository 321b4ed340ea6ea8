package dev.connpool.jdbc.internal;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;

final class GuardedDatabaseMetaData extends ForwardingDatabaseMetaData {

    GuardedDatabaseMetaData(DatabaseMetaData delegate, BorrowGuard connection) {
        super(delegate, connection);
    }

    @Override
    public Connection getConnection() throws SQLException {
        beforeCall();
        return connection;
    }
}
