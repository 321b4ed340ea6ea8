package dev.connpool.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.ClosingProxy;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.ThreadBoundPool;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import org.h2.jdbc.JdbcStatement;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The manual's closing proxy and thread-bound leases, on a real driver's interfaces. */
class DecoratorsTest {
    private ConnectionPool<Connection> pool;

    @BeforeEach
    void createTable() throws SQLException {
        JdbcDataSource driver = new JdbcDataSource();
        driver.setURL("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
        pool = ConnectionPool.create(
                "orders",
                driver::getConnection,
                PoolSettings.builder().maxActive(1).build());
        try (Connection connection = ClosingProxy.of(Connection.class, pool.acquire());
                Statement statement = connection.createStatement()) {
            statement.execute("create table orders (id int)");
        }
    }

    @AfterEach
    void close() {
        pool.close();
    }

    @Test
    void closingReturnsTheConnection() throws SQLException {
        Connection connection = ClosingProxy.of(Connection.class, pool.acquire());
        insert(connection);
        connection.close();
        connection.close();
        assertThat(connection.isClosed()).isTrue();
        assertThatIllegalStateException().isThrownBy(connection::createStatement);
        assertThat(pool.execute(DecoratorsTest::count)).isOne();
        assertThat(pool.stats().opened()).isOne();
    }

    @Test
    void theDriversExceptionsArriveAsTheyAre() throws SQLException {
        try (Connection connection = ClosingProxy.of(Connection.class, pool.acquire())) {
            assertThatThrownBy(() -> connection.prepareStatement("nonsense"))
                    .isInstanceOf(SQLSyntaxErrorException.class);
        }
    }

    @Test
    void nothingThatCameFromAClosedConnectionReachesTheNextBorrower() throws SQLException {
        Connection connection = ClosingProxy.of(Connection.class, pool.acquire());
        Statement statement = connection.prepareStatement("select 1");
        Statement bare = statement.unwrap(JdbcStatement.class);
        ResultSet rows = ((PreparedStatement) statement).executeQuery();
        DatabaseMetaData metadata = connection.getMetaData();
        assertThat(List.of(statement.getConnection(), metadata.getConnection(), connection.unwrap(Connection.class)))
                .allMatch(found -> found == connection);
        assertThat(rows.getStatement()).isSameAs(statement);

        statement.getConnection().close();
        assertThat(pool.stats().busy()).isZero();
        assertThat(bare.isClosed()).isTrue();
        assertThat(statement.isClosed()).isTrue();
        assertThatIllegalStateException().isThrownBy(() -> statement.execute("insert into orders values (1)"));
        assertThatIllegalStateException().isThrownBy(rows::next);
        assertThatIllegalStateException().isThrownBy(metadata::getConnection);
        statement.close();
        assertThat(pool.execute(DecoratorsTest::count)).isZero();
        assertThat(pool.stats().opened()).isOne();
    }

    @Test
    void aStatementOfAnInnerLeaseEndsWithTheOutermost() throws SQLException {
        ConnectionPool<Connection> bound = ThreadBoundPool.of(pool);
        Connection outer = ClosingProxy.of(Connection.class, bound.acquire());
        try (Connection inner = ClosingProxy.of(Connection.class, bound.acquire());
                Statement statement = inner.createStatement()) {
            outer.close();
            assertThatIllegalStateException().isThrownBy(() -> statement.execute("insert into orders values (1)"));
        }
    }

    @Test
    void aNestedCallJoinsTheTransactionOfItsThread() throws SQLException {
        ConnectionPool<Connection> bound = ThreadBoundPool.of(pool);
        try (Connection outer = ClosingProxy.of(Connection.class, bound.acquire())) {
            outer.setAutoCommit(false);
            try (Connection inner = ClosingProxy.of(Connection.class, bound.acquire())) {
                insert(inner); // the same connection, even with max-active 1
            }
            outer.commit();
        }
        assertThat(pool.execute(DecoratorsTest::count)).isOne();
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
