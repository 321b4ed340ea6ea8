package dev.connpool.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.jdbc.Credentials;
import dev.connpool.jdbc.PoolDataSource;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import java.time.Duration;
import java.util.UUID;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The JDBC page, without Spring. */
class JdbcOf020Test {
    private final String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";

    @AutoClose
    private final PoolDataSource source = PoolDataSource.builder()
            .url(url)
            .username("shop")
            .password("secret")
            .initSql("create table if not exists orders (id int)")
            .validationQuery("select 1")
            .discardIf(failure -> "25006".equals(failure.getSQLState()))
            .pool(PoolSettings.builder().maxActive(1).maxWait(Duration.ZERO).build())
            .build();

    @Test
    void aReturnUndoesWhatTheBorrowerLeft() throws SQLException {
        Statement kept;
        try (Connection connection = source.getConnection()) {
            connection.setAutoCommit(false);
            kept = connection.createStatement();
            kept.execute("insert into orders values (1)");
        }

        assertThatThrownBy(() -> kept.execute("select 1"))
                .isInstanceOfSatisfying(
                        SQLException.class,
                        late -> assertThat(late.getSQLState()).isEqualTo("08003"));
        try (Connection connection = source.getConnection();
                ResultSet rows = connection.createStatement().executeQuery("select * from orders")) {
            assertThat(connection.getAutoCommit()).isTrue();
            assertThat(rows.next()).isFalse();
        }
    }

    @Test
    void failsAsItsTableSays() throws SQLException {
        try (Connection only = source.getConnection()) {
            assertThatThrownBy(source::getConnection)
                    .isInstanceOf(SQLTransientConnectionException.class)
                    .hasCauseInstanceOf(PoolTimeoutException.class);
        }
        source.close();
        assertThatThrownBy(source::getConnection).isInstanceOf(SQLNonTransientConnectionException.class);
    }

    @Test
    void takesADriversDataSourceAndNewCredentials() throws SQLException {
        try (Connection connection = source.getConnection()) {
            connection.createStatement().execute("create user clerk password 'new' admin");
        }
        JdbcDataSource driver = new JdbcDataSource();
        driver.setURL(url);
        try (PoolDataSource other = PoolDataSource.builder()
                .dataSource(driver)
                .credentials(() -> new Credentials("shop", "secret"))
                .build()) {
            other.rotateCredentials(new Credentials("clerk", "new"));
            try (Connection connection = other.getConnection()) {
                assertThat(connection.getMetaData().getUserName()).isEqualTo("CLERK");
            }
        }
    }
}
