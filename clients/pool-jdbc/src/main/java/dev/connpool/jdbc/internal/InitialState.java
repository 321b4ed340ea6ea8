package dev.connpool.jdbc.internal;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** What is set on each new connection. Null leaves the driver's value. */
public record InitialState(
        @Nullable Boolean autoCommit,
        @Nullable Boolean readOnly,
        @Nullable Integer isolation,
        @Nullable String catalog,
        @Nullable String schema,
        @Nullable String initSql) {

    void applyTo(Connection connection) throws SQLException {
        if (isolation != null) {
            connection.setTransactionIsolation(isolation);
        }
        if (catalog != null) {
            connection.setCatalog(catalog);
        }
        if (schema != null) {
            connection.setSchema(schema);
        }
        if (initSql != null) {
            try (Statement statement = connection.createStatement()) {
                statement.execute(initSql);
            }
        }
        if (!connection.getAutoCommit()) {
            connection.commit();
        }
        if (readOnly != null) {
            connection.setReadOnly(readOnly);
        }
        if (autoCommit != null) {
            connection.setAutoCommit(autoCommit);
        }
    }
}
