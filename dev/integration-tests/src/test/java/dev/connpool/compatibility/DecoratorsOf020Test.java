package dev.connpool.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.ClosingProxy;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PooledClient;
import dev.connpool.core.ResettingConnectionFactory;
import dev.connpool.core.ThreadBoundPool;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.sql.Statement;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The closing proxy, thread-bound leases and the pooled client, on a factory of JDBC connections. */
class DecoratorsOf020Test {
    static final class JdbcConnections implements ResettingConnectionFactory<Connection> {
        @Override
        public Connection open() throws SQLException {
            return DriverManager.getConnection("jdbc:h2:mem:");
        }

        @Override
        public void reset(Connection connection) throws SQLException {
            if (!connection.getAutoCommit()) {
                connection.rollback();
                connection.setAutoCommit(true);
            }
        }

        @Override
        public boolean isBroken(Connection connection, Throwable failure) {
            return !(failure instanceof SQLSyntaxErrorException);
        }

        @Override
        public void close(Connection connection) throws SQLException {
            connection.close();
        }
    }

    /** The database is private to the one connection, so a needless replacement would lose the table. */
    @AutoClose
    private final ConnectionPool<Connection> pool = ConnectionPool.create(
            "orders", new JdbcConnections(), PoolSettings.builder().maxActive(1).build());

    @BeforeEach
    void createTable() throws SQLException {
        try (Connection connection = ClosingProxy.of(Connection.class, pool.acquire());
                Statement statement = connection.createStatement()) {
            statement.execute("create table orders (id int)");
        }
    }

    @Test
    void closingRollsBackAndEndsWhatTheConnectionHandedOut() throws SQLException {
        Connection connection = ClosingProxy.of(Connection.class, pool.acquire());
        Statement statement = connection.createStatement();
        assertThat(statement.getConnection()).isSameAs(connection);
        assertThatThrownBy(() -> statement.execute("nonsense")).isInstanceOf(SQLSyntaxErrorException.class);
        connection.setAutoCommit(false);
        insert(connection);
        connection.close();
        connection.close();

        assertThat(connection.isClosed()).isTrue();
        assertThatIllegalStateException().isThrownBy(connection::createStatement);
        assertThatIllegalStateException().isThrownBy(() -> statement.execute("select 1"));
        assertThat(pool.execute(DecoratorsOf020Test::count)).isZero();
    }

    @Test
    void aNestedBorrowJoinsTheTransactionOfItsThread() throws SQLException {
        ConnectionPool<Connection> bound = ThreadBoundPool.of(pool);
        try (Connection outer = ClosingProxy.of(Connection.class, bound.acquire())) {
            outer.setAutoCommit(false);
            try (Connection inner = ClosingProxy.of(Connection.class, bound.acquire())) {
                insert(inner);
            }
            outer.commit();
        }
        assertThat(pool.execute(DecoratorsOf020Test::count)).isOne();
    }

    @Test
    void aPooledClientBorrowsForEachCall() throws SQLException {
        Connection client = PooledClient.of(Connection.class, pool, "getAutoCommit");

        assertThat(client.getAutoCommit()).isTrue();
        assertThat(pool.stats().busy()).isZero();
    }

    private static void insert(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("insert into orders values (1)");
        }
    }

    private static int count(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("select count(*) from orders")) {
            rows.next();
            return rows.getInt(1);
        }
    }
}
