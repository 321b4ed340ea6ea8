package dev.connpool.jdbc.internal;

import java.sql.Clob;
import java.sql.SQLException;

final class GuardedClob extends ForwardingClob {

    GuardedClob(Clob delegate, BorrowGuard connection) {
        super(delegate, connection);
    }

    @Override
    public void free() throws SQLException {
        if (!connection.returned) {
            super.free();
        }
    }
}
