package dev.connpool.jdbc.internal;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** What a borrower can set on a connection, apart from auto-commit, in the order in which it is restored. */
enum Setting {
    NETWORK_TIMEOUT,
    // These two come before any that may begin a transaction, in which they cannot be set.
    READ_ONLY,
    ISOLATION,
    CATALOG,
    SCHEMA,
    HOLDABILITY,
    TYPE_MAP,
    CLIENT_INFO,
    QUERY_TIMEOUT,
    /** Only SQL sets it. */
    ROLE,
    SHARDING_KEY;

    /** Maps are copied, since some drivers hand out their own. */
    @Nullable
    Object read(Connection connection, Dialect dialect) throws SQLException {
        return switch (this) {
            case NETWORK_TIMEOUT -> connection.getNetworkTimeout();
            case READ_ONLY -> connection.isReadOnly();
            case ISOLATION -> connection.getTransactionIsolation();
            case CATALOG -> connection.getCatalog();
            case SCHEMA -> dialect.readSchema(connection);
            case HOLDABILITY -> connection.getHoldability();
            case TYPE_MAP -> new HashMap<>(Objects.requireNonNullElse(connection.getTypeMap(), Map.of()));
            case CLIENT_INFO -> copy(connection.getClientInfo());
            case QUERY_TIMEOUT -> {
                if (dialect != Dialect.H2) {
                    throw new SQLFeatureNotSupportedException("The query timeout ends with its statement");
                }
                try (Statement statement = connection.createStatement()) {
                    yield statement.getQueryTimeout();
                }
            }
            case ROLE -> dialect.readRole(connection);
            case SHARDING_KEY -> throw new SQLFeatureNotSupportedException("JDBC cannot read a sharding key");
        };
    }

    /** False if the connection will not go back to a value that {@link #read} gave. */
    boolean restore(Connection connection, Dialect dialect, @Nullable Object original) throws SQLException {
        boolean isMap = original instanceof Map;
        if (isMap && Objects.equals(original, read(connection, dialect))) {
            return true;
        }
        write(connection, dialect, original);
        // Drivers may ignore a request to unset something, such as the catalog of a connection that opened with none.
        return (original != null && !isMap) || Objects.equals(original, read(connection, dialect));
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // Each value has the type that read gave it.
    private void write(Connection connection, Dialect dialect, @Nullable Object value) throws SQLException {
        switch (this) {
            case NETWORK_TIMEOUT -> connection.setNetworkTimeout(Runnable::run, (int) value);
            case READ_ONLY -> connection.setReadOnly((boolean) value);
            case ISOLATION -> connection.setTransactionIsolation((int) value);
            case CATALOG -> connection.setCatalog((String) value);
            case SCHEMA -> dialect.writeSchema(connection, (String) value);
            case HOLDABILITY -> connection.setHoldability((int) value);
            case TYPE_MAP -> connection.setTypeMap(new HashMap<>((Map<String, Class<?>>) value));
            case CLIENT_INFO -> dialect.replaceClientInfo(connection, copy((Properties) value));
            case QUERY_TIMEOUT -> {
                try (Statement statement = connection.createStatement()) {
                    statement.setQueryTimeout((int) value);
                }
            }
            case ROLE -> dialect.writeRole(connection, (List<String>) value);
            case SHARDING_KEY -> throw new SQLFeatureNotSupportedException("JDBC cannot unset a sharding key");
        }
    }

    private static Properties copy(@Nullable Properties properties) {
        Properties copy = new Properties();
        if (properties != null) {
            copy.putAll(properties);
        }
        return copy;
    }
}
