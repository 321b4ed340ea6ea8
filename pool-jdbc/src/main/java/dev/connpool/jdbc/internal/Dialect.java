package dev.connpool.jdbc.internal;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** Where a driver needs, or allows, more than plain JDBC to restore a connection. */
enum Dialect {
    STANDARD,

    POSTGRESQL {
        /** {@code setSchema} replaces the whole search path, of which {@code getSchema} gives only one entry. */
        @Override
        String readSchema(Connection connection) throws SQLException {
            try (Statement statement = connection.createStatement();
                    ResultSet path = statement.executeQuery("select current_setting('search_path')")) {
                path.next();
                return path.getString(1);
            }
        }

        /** One round trip. The driver watches for the SET, and then prepares its cached statements again. */
        @Override
        void writeSchema(Connection connection, @Nullable String searchPath) throws SQLException {
            try (PreparedStatement statement = connection.prepareStatement(
                    "SET search_path TO DEFAULT; select set_config('search_path', ?, false)")) {
                statement.setString(1, searchPath);
                statement.execute();
            }
        }

        /** Switching the mode is free, but not on a read-only connection with {@code readOnlyMode=always}. */
        @Override
        void rollBackUnseen(Connection connection, boolean autoCommit) throws SQLException {
            if (!autoCommit) {
                connection.rollback();
            } else if (!connection.isReadOnly() || !isIdle(connection)) {
                connection.setAutoCommit(false);
                connection.rollback();
                connection.setAutoCommit(true);
            }
        }

        private boolean isIdle(Connection connection) {
            try {
                Object state =
                        connection.getClass().getMethod("getTransactionState").invoke(connection);
                return state.toString().equals("IDLE");
            } catch (ReflectiveOperationException behindAWrapper) {
                return false;
            }
        }
    },

    MARIADB {
        /** The driver's setter only adds, and its getter gives the live map. */
        @Override
        void replaceClientInfo(Connection connection, Properties info) throws SQLException {
            connection.getClientInfo().clear();
            connection.setClientInfo(info);
        }

        @Override
        void rollBackUnseen(Connection connection, boolean autoCommit) throws SQLException {
            connection.rollback();
        }
    },

    /** Keeps a statement's query timeout for the whole session. */
    H2;

    static Dialect of(Connection connection) throws SQLException {
        DatabaseMetaData metaData = connection.getMetaData();
        return switch (metaData == null ? "" : String.valueOf(metaData.getDriverName())) {
            case "PostgreSQL JDBC Driver" -> POSTGRESQL;
            case "MariaDB Connector/J" -> MARIADB;
            case "H2 JDBC Driver" -> H2;
            default -> STANDARD;
        };
    }

    @Nullable
    String readSchema(Connection connection) throws SQLException {
        return connection.getSchema();
    }

    void writeSchema(Connection connection, @Nullable String schema) throws SQLException {
        connection.setSchema(schema);
    }

    void replaceClientInfo(Connection connection, Properties info) throws SQLException {
        connection.setClientInfo(info);
    }

    /**
     * Ends a transaction that the guards cannot know of: one begun with {@code BEGIN} in auto-commit mode, or through a
     * {@code Blob}. JDBC has no way to ask for one, so this is done only for drivers that send nothing if there is none.
     */
    void rollBackUnseen(Connection connection, boolean autoCommit) throws SQLException {}
}
