package dev.connpool.jdbc.internal;

import java.sql.CallableStatement;

final class GuardedCallableStatement extends ForwardingCallableStatement {

    GuardedCallableStatement(CallableStatement delegate, BorrowGuard connection) {
        super(delegate, connection);
    }
}
