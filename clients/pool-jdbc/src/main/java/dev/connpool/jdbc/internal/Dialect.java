package dev.connpool.jdbc.internal;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** Where a driver needs, or allows, more than plain JDBC to restore a connection. */
enum Dialect {
    STANDARD,

    POSTGRESQL {
        /** {@code setSchema} replaces the whole search path, of which {@code getSchema} gives only one entry. */
        @Override
        String readSchema(Connection connection) throws SQLException {
            return queryRow(connection, "select current_setting('search_path')").get(0);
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

        @Override
        List<String> readRole(Connection connection) throws SQLException {
            return queryRow(connection, "select current_setting('session_authorization'), current_setting('role')");
        }

        /** The user comes first, because setting it clears the role. */
        @Override
        void writeRole(Connection connection, List<String> role) throws SQLException {
            try (PreparedStatement statement = connection.prepareStatement(
                    "select set_config('session_authorization', ?, false); select set_config('role', ?, false)")) {
                statement.setString(1, role.get(0));
                statement.setString(2, role.get(1));
                statement.execute();
            }
        }

        /** Switching the mode is free, but not on a read-only connection with {@code readOnlyMode=always}. */
        @Override
        void rollBackUnseen(Connection connection, boolean autoCommit, boolean begunBySql) throws SQLException {
            if (!autoCommit) {
                connection.rollback();
            } else if (!connection.isReadOnly() || !isIdle(connection)) {
                rollBackInManualMode(connection);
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
        List<String> readRole(Connection connection) throws SQLException {
            return queryRow(
                    connection, "select coalesce(concat('`', replace(current_role(), '`', '``'), '`'), 'NONE')");
        }

        @Override
        void writeRole(Connection connection, List<String> role) throws SQLException {
            execute(connection, "SET ROLE " + role.get(0));
        }

        @Override
        void rollBackUnseen(Connection connection, boolean autoCommit, boolean begunBySql) throws SQLException {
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

    /** Whatever {@link #writeRole} needs to bring the present role back. */
    List<String> readRole(Connection connection) throws SQLException {
        throw new SQLFeatureNotSupportedException("JDBC cannot read a role");
    }

    void writeRole(Connection connection, List<String> role) throws SQLException {
        throw new SQLFeatureNotSupportedException("JDBC cannot set a role");
    }

    /**
     * Ends a transaction that JDBC does not know of, such as one begun with {@code BEGIN} in auto-commit mode. A driver
     * that sends nothing if there is none does this at each return, and the others only if the SQL suggests one.
     */
    void rollBackUnseen(Connection connection, boolean autoCommit, boolean begunBySql) throws SQLException {
        if (begunBySql && autoCommit) {
            try {
                execute(connection, "ROLLBACK"); // First, because JDBC lets a change of mode commit.
            } catch (SQLException refused) {
                // Some databases refuse it outside a transaction. If the cause is another, the next step meets it.
            }
            rollBackInManualMode(connection); // Also undoes SET AUTOCOMMIT, which a driver may not have noticed.
        }
    }

    static void rollBackInManualMode(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        connection.rollback();
        connection.setAutoCommit(true);
    }

    static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    static List<String> queryRow(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            row.next();
            List<String> values = new ArrayList<>();
            for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
                values.add(row.getString(column));
            }
            return values;
        }
    }
}
