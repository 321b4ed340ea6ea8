package dev.connpool.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.test.jdbc.DatabaseProduct;
import java.io.IOException;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

class MariaDbTest extends DatabaseFixture {

    MariaDbTest() throws IOException {
        super(DatabaseProduct.MARIADB);
    }

    @Test
    void thePoolDecidesTheAutoCommitModeAsHikariCpDoes() throws SQLException {
        assertThat(query(start(builder().url(database.url() + "?autocommit=false")), "select @@autocommit"))
                .isEqualTo("1");
        PoolDataSource pool =
                start(builder().url(database.url() + "?autocommit=false").autoCommit(false));
        try (Connection connection = pool.getConnection()) {
            assertThat(connection.getAutoCommit()).isFalse();
            execute(connection, "set autocommit = 1");
        }
        assertThat(query(pool, "select @@autocommit")).isEqualTo("0");
    }

    @Test
    void aConnectionWithoutADatabaseCannotGoBackToNoneAndIsReplaced() throws SQLException {
        PoolDataSource pool = start(builder().url(database.url().replace("/tests", "/")));
        try (Connection connection = pool.getConnection()) {
            connection.setCatalog("tests");
        }
        assertThat(query(pool, "select database()")).isNull();
    }

    @Test
    void aBlobIsInMemoryAndOutlivesTheBorrow() throws SQLException {
        Blob blob = new JdbcTemplate(start(builder()))
                .queryForObject("select binary 'kept'", (row, number) -> row.getBlob(1));
        assertThat(blob.getBytes(1, 4)).asString().isEqualTo("kept");
    }

    @Test
    void anUnchangedConnectionIsReturnedWithoutACommand() throws SQLException {
        PoolDataSource pool = start(builder());
        String commands =
                "select variable_value from information_schema.session_status where variable_name = 'QUESTIONS'";
        int before = Integer.parseInt(query(pool, commands));
        assertThat(Integer.parseInt(query(pool, commands))).isEqualTo(before + 1);
    }
}
