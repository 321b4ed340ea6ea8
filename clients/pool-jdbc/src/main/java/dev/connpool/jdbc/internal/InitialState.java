package dev.connpool.jdbc.internal;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is set on each new connection. Null leaves the driver's value. */
public record InitialState(
        @Nullable Boolean autoCommit,
        @Nullable Boolean readOnly,
        @Nullable Integer isolation,
        @Nullable String catalog,
        @Nullable String schema,
        List<String> initSql) {

    /** The part that a reset of the session wipes. */
    void prepareSession(Connection connection) throws SQLException {
        if (isolation != null) {
            connection.setTransactionIsolation(isolation);
        }
        if (catalog != null) {
            connection.setCatalog(catalog);
        }
        if (schema != null) {
            connection.setSchema(schema);
        }
        for (String sql : initSql) {
            Dialect.execute(connection, sql);
        }
        if ((schema != null || !initSql.isEmpty()) && !connection.getAutoCommit()) {
            connection.commit();
        }
    }

    void setModes(Connection connection) throws SQLException {
        if (readOnly != null) {
            connection.setReadOnly(readOnly);
        }
        if (autoCommit != null) {
            connection.setAutoCommit(autoCommit);
        }
    }
}
