package dev.connpool.jdbc.internal;

import java.sql.PreparedStatement;

class GuardedPreparedStatement<D extends PreparedStatement> extends ForwardingPreparedStatement<D> {

    GuardedPreparedStatement(D delegate, BorrowGuard connection) {
        super(delegate, connection);
        lastSql = connection.lastSql;
    }
}
