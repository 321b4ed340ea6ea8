package dev.connpool.jdbc;

import java.sql.Connection;

/** The transaction isolation levels of {@link Connection}. */
public enum Isolation {
    READ_UNCOMMITTED(Connection.TRANSACTION_READ_UNCOMMITTED),
    READ_COMMITTED(Connection.TRANSACTION_READ_COMMITTED),
    REPEATABLE_READ(Connection.TRANSACTION_REPEATABLE_READ),
    SERIALIZABLE(Connection.TRANSACTION_SERIALIZABLE),

    /** SQL Server's own level. */
    SNAPSHOT(4096);

    private final int level;

    Isolation(int level) {
        this.level = level;
    }

    /** The argument of {@link Connection#setTransactionIsolation}. */
    public int level() {
        return level;
    }
}
