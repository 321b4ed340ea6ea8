package dev.connpool.jdbc;

import static dev.connpool.jdbc.DatabaseFixture.query;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class H2Test extends PoolFixture {
    private static final String TIMEOUT =
            "select setting_value from information_schema.settings where setting_name = 'QUERY_TIMEOUT'";

    @Test
    void neitherTheValidationsQueryTimeoutNorABorrowersStaysOnTheSession() throws SQLException {
        PoolDataSource pool = start(PoolDataSource.builder()
                .url("jdbc:h2:mem:")
                .validationQuery("select 1")
                .pool(oneConnection().build()));
        assertThat(query(pool, TIMEOUT)).isEqualTo("0");

        try (Connection connection = pool.getConnection()) {
            connection.prepareStatement("select 1").setQueryTimeout(7);
            assertThat(query(connection, TIMEOUT)).isEqualTo("7000");
        }
        assertThat(query(pool, TIMEOUT)).isEqualTo("0");
        assertThat(pool.stats().opened()).isOne();
    }
}
