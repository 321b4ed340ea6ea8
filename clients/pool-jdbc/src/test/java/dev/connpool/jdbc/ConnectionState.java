package dev.connpool.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Everything that JDBC can both set and read on a connection. */
final class ConnectionState {
    private ConnectionState() {}

    static List<Object> of(Connection connection) throws SQLException {
        return Arrays.asList(
                connection.getAutoCommit(),
                connection.isReadOnly(),
                connection.getTransactionIsolation(),
                connection.getCatalog(),
                connection.getSchema(),
                connection.getHoldability(),
                connection.getNetworkTimeout(),
                Map.copyOf(connection.getTypeMap()),
                Map.copyOf(connection.getClientInfo()));
    }
}
