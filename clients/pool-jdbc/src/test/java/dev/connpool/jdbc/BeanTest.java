package dev.connpool.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolListener;
import dev.connpool.core.PoolSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** The data source as a bean with setters, and the defaults that it shares with the builder. */
class BeanTest extends PoolFixture {
    private static final String URL = "jdbc:h2:mem:";

    @Test
    void whatIsNotSetIsAsInHikariCp() {
        PoolDataSource built = start(PoolDataSource.builder().url(URL));
        for (PoolDataSource source : List.of(built, new PoolDataSource())) {
            assertThat(source.settings().maxActive()).isEqualTo(10);
            assertThat(source.settings().minIdle()).isEqualTo(10);
            assertThat(source.settings().maxWait()).isEqualTo(Duration.ofSeconds(30));
        }
        await().until(() -> built.stats().idle() == 10);
    }

    @Test
    void theDefaultsGiveWayToWhatIsSet() {
        PoolSettings small = settingsOf(PoolSettings.builder().maxActive(3));
        assertThat(small.minIdle()).isEqualTo(3);
        assertThat(small.maxWait()).isEqualTo(Duration.ofSeconds(30));
        assertThat(settingsOf(PoolSettings.builder().maxActive(100)).minIdle()).isEqualTo(10);
        assertThat(settingsOf(PoolSettings.builder().initSize(0)).minIdle()).isZero();
        assertThat(settingsOf(PoolSettings.builder().maxWait(Duration.ofSeconds(5)))
                        .maxWait())
                .isEqualTo(Duration.ofSeconds(5));
    }

    private PoolSettings settingsOf(PoolSettings.Builder settings) {
        return start(on(new FakeDriver()).pool(settings.build())).settings();
    }

    @Test
    void itStartsAtItsFirstUseAndTellsEarlierListeners() throws SQLException {
        List<String> attached = new CopyOnWriteArrayList<>();
        try (PoolDataSource source = new PoolDataSource()) {
            source.setUrl(URL);
            source.setUsername("app");
            source.setMaxActive(2);
            source.setName("orders");
            source.setAutoCommit(false);
            source.addListener(new PoolListener() {
                @Override
                public void attached(ConnectionPool<?> pool) {
                    attached.add(pool.name());
                }
            });
            assertThat(source.pools()).isEmpty();
            assertThat(source.isAvailable()).isTrue();
            assertThat(source.stats().busy()).isZero();

            try (Connection connection = source.getConnection()) {
                assertThat(connection.getAutoCommit()).isFalse();
                assertThat(connection.getMetaData().getUserName()).isEqualTo("APP");
            }
            assertThat(source.stats().maxActive()).isEqualTo(2);
            assertThat(attached).containsExactly("orders");
        }
    }

    @Test
    void afterTheStartOnlyTheLoginAndThePoolsSettingsCanChange() {
        try (PoolDataSource source = new PoolDataSource()) {
            source.setUrl(URL);
            source.setUsername("old");
            JdbcTemplate jdbc = new JdbcTemplate(source);
            jdbc.execute("select 1");

            source.setUrl(URL);
            assertThatIllegalStateException()
                    .isThrownBy(() -> source.setUrl("jdbc:h2:mem:other"))
                    .withMessageContaining("url cannot change");
            source.setMaxActive(1);
            source.setUsername("new");
            source.evictAll();
            assertThat(source.stats().maxActive()).isOne();
            assertThat(jdbc.queryForObject("select current_user", String.class)).isEqualTo("NEW");
        }
    }

    @Test
    void aStartThatFailsNamesTheSettingAndCanBeRepeated() throws SQLException {
        try (PoolDataSource source = new PoolDataSource()) {
            assertThatExceptionOfType(SQLNonTransientConnectionException.class)
                    .isThrownBy(source::getConnection)
                    .withMessageContaining("url must be set");
            source.setUrl(URL);
            source.getConnection().close();
        }
    }

    @Test
    void oneThatWasClosedUnusedNeverStarts() {
        PoolDataSource source = new PoolDataSource();
        source.setUrl(URL);
        source.close();
        assertThatExceptionOfType(SQLNonTransientConnectionException.class).isThrownBy(source::getConnection);
        assertThat(source.pools()).isEmpty();
        assertThat(source.isAvailable()).isFalse();
    }

    @Test
    void aBuilderThatIsUsedAgainLeavesTheFirstDataSourceAlone() {
        PoolDataSourceBuilder builder = PoolDataSource.builder().url(URL).name("first");
        PoolDataSource first = start(builder);
        start(builder.name("second").url("jdbc:h2:mem:second").autoCommit(false));
        assertThat(first.name()).isEqualTo("first");
        assertThat(first.getUrl()).isEqualTo(URL);
        assertThat(first.isAutoCommit()).isTrue();
    }

    @Test
    void itIsDownWhileEveryBorrowerIsStuck() throws SQLException {
        PoolDataSource source = start(on(new FakeDriver()));
        Connection stuck = source.getConnection();
        source.setMaxWait(Duration.ofMillis(1));
        assertThatExceptionOfType(SQLTransientConnectionException.class).isThrownBy(source::getConnection);
        assertThat(source.isAvailable()).as("merely saturated so far").isTrue();

        source.setOpenTimeout(Duration.ofMillis(1));
        await().until(() -> !source.isAvailable());
        source.setOpenTimeout(Duration.ofSeconds(30));
        stuck.close();
        source.setOpenTimeout(Duration.ofMillis(1));
        assertThat(source.isAvailable()).isTrue();
    }
}
