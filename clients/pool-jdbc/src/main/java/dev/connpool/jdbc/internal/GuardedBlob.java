package dev.connpool.jdbc.internal;

import java.sql.Blob;
import java.sql.SQLException;

final class GuardedBlob extends ForwardingBlob {

    GuardedBlob(Blob delegate, BorrowGuard connection) {
        super(delegate, connection);
    }

    @Override
    public void free() throws SQLException {
        if (!connection.returned) {
            super.free();
        }
    }
}
