package dev.connpool.jdbc.autoconfigure;

import static dev.connpool.jdbc.autoconfigure.Applications.application;
import static dev.connpool.jdbc.autoconfigure.Applications.query;
import static dev.connpool.jdbc.autoconfigure.Applications.variables;
import static dev.connpool.jdbc.autoconfigure.Applications.withYaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.connpool.application.StartupFailures;
import dev.connpool.autoconfigure.PoolSettingsBinder;
import dev.connpool.autoconfigure.Pools;
import dev.connpool.jdbc.PoolDataSource;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;

@ExtendWith(OutputCaptureExtension.class)
class NamedSourcesTest {
    private static final String TWO_DATABASES = """
            spring.datasource:
              url: jdbc:h2:mem:shop
              username: shop
              password: shop-secret
            pool.open-timeout: 20s
            pool.jdbc:
              min-idle: 6
              max-wait: 7s
              schema: INFORMATION_SCHEMA
              init-sql: set @who = 'shop'
              sources.reports:
                url: jdbc:h2:mem:warehouse
                username: analyst
                password: warehouse-secret
                max-active: 4
                replicas: [jdbc:h2:mem:copy]
                properties.sslpassword: key-secret
            """;

    static class Reports {
        private final JdbcClient reports;

        Reports(@Qualifier("reports") JdbcClient reports) {
            this.reports = reports;
        }

        @Transactional(transactionManager = "reports", readOnly = true)
        public String database() {
            return reports.sql("select database()").query(String.class).single();
        }

        @Transactional("reports")
        public void addAndFail() {
            reports.sql("insert into totals values (1)").update();
            throw new IllegalStateException();
        }
    }

    static class Orders {
        private final JdbcClient main;

        Orders(JdbcClient main) {
            this.main = main;
        }

        @Transactional
        public String database() {
            return main.sql("select database() || autocommit()")
                    .query(String.class)
                    .single();
        }
    }

    record Injected(
            DataSource main,
            JdbcTemplate mainTemplate,
            @Qualifier("reports") DataSource reports,
            @Qualifier("reports") JdbcTemplate template) {}

    @Test
    void eachHasItsBeansUnderItsQualifierAndTheMainOneStaysTheDefault() {
        withYaml(TWO_DATABASES)
                .withBean(Reports.class)
                .withBean(Orders.class)
                .withBean(Injected.class)
                .run(context -> {
                    Injected beans = context.getBean(Injected.class);
                    assertThat(beans.mainTemplate().getDataSource()).isSameAs(beans.main());
                    assertThat(beans.template().getDataSource()).isSameAs(beans.reports());
                    assertThat(context.getBean(Orders.class).database()).isEqualTo("SHOPFALSE");
                    assertThat(context.getBean(Reports.class).database()).isEqualTo("COPY");

                    beans.template().execute("create table totals (n int)");
                    assertThatIllegalStateException().isThrownBy(context.getBean(Reports.class)::addAndFail);
                    assertThat(query(beans.reports(), "select count(*) from totals"))
                            .isEqualTo("0");
                });
    }

    @Test
    void itInheritsSizesAndTimeoutsAndNothingAboutTheOtherDatabase(CapturedOutput output) {
        AtomicReference<PoolDataSource> kept = new AtomicReference<>();
        withYaml(TWO_DATABASES)
                .withBean(PoolDataSourceBuilderCustomizer.class, () -> builder -> builder.initSql("set @who = 'main'"))
                .run(context -> {
                    PoolDataSource reports = context.getBean("reportsDataSource", PoolDataSource.class);
                    kept.set(reports);
                    assertThat(reports.settings().maxActive()).isEqualTo(4);
                    assertThat(reports.settings().minIdle()).isEqualTo(4);
                    assertThat(reports.settings().maxWait()).isEqualTo(Duration.ofSeconds(7));
                    assertThat(reports.settings().openTimeout()).isEqualTo(Duration.ofSeconds(20));
                    assertThat(query(reports, "select concat_ws(' ', current_user, database(), current_schema, @who)"))
                            .isEqualTo("ANALYST WAREHOUSE PUBLIC");

                    assertThat(context.getBean(Pools.class).all()).containsOnlyKeys("jdbc", "reports");
                    MeterRegistry meters = context.getBean(MeterRegistry.class);
                    assertThat(meters.get("pool.max").tag("pool", "reports").gauges())
                            .isNotEmpty();
                    assertThat(meters.get("jdbc.connections.max")
                                    .tag("name", "reports")
                                    .gauge()
                                    .value())
                            .isEqualTo(8);
                    assertThat(context.getBean(PoolSettingsBinder.class).secrets())
                            .contains("warehouse-secret", "key-secret");
                    assertThat(output).contains("'reports' (up to 4").doesNotContain("-secret", "Ignoring");
                });
        assertThat(kept.get().isAvailable()).isFalse();
        assertThat(kept.get().stats().idle()).isZero();
    }

    @Test
    void variablesCompleteASourceOfAFileOrDeclareOne(CapturedOutput output) {
        application("pool.jdbc.sources.my-reports.url=jdbc:h2:mem:mine")
                .withInitializer(variables(Map.of(
                        "POOL_JDBC_SOURCES_MY_REPORTS_USERNAME", "analyst",
                        "POOL_JDBC_SOURCES_MYREPORTS_MAXACTIVE", "2",
                        "POOL_JDBC_SOURCES_OLD_SHOP_URL", "jdbc:h2:mem:old",
                        "POOL_JDBC_SOURCES_OLD_SHOP_MAX_ACTIVE", "3")))
                .run(context -> {
                    assertThat(context.getBean(Pools.class).all()).containsOnlyKeys("jdbc", "my-reports", "old-shop");
                    PoolDataSource mine = context.getBean("myReportsDataSource", PoolDataSource.class);
                    assertThat(query(mine, "select current_user")).isEqualTo("ANALYST");
                    assertThat(mine.settings().maxActive()).isEqualTo(2);
                    assertThat(context.getBean(Pools.class)
                                    .get("old-shop")
                                    .settings()
                                    .maxActive())
                            .isEqualTo(3);
                    assertThat(output).doesNotContain("Ignoring");
                });
    }

    @Test
    void theyFollowAMovedPrefixCanBeSwitchedOffAndNeedNoMainSourceOfOurs() {
        application(
                        "connpool.prefix=my.pools",
                        "spring.datasource.type=com.zaxxer.hikari.HikariDataSource",
                        "my.pools.jdbc.sources.oldShop.url=jdbc:h2:mem:old",
                        "my.pools.jdbc.sources.reports.enabled=false")
                .run(context -> assertThat(context.getBean(Pools.class).all()).containsOnlyKeys("oldShop"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sources.a: {password: s3cret}                                | pool.jdbc.sources.a.url: url must be set
            sources.a: jdbc:h2:mem:a                                     | pool.jdbc.sources.a.url: url must be set
            sources.a.url: jdbc:nothing://db?password=s3cret             | pool.jdbc.sources.a.url: No JDBC driver
            sources.a.url: postgres://app:s3cret@db/shop                 | pool.jdbc.sources.a.url: No JDBC driver
            sources.a: {url: "jdbc:h2:mem:", driver-class-name: no.Such} | pool.jdbc.sources.a.driver-class-name
            sources.a: {url: "jdbc:h2:mem:", max-active: 0}              | pool.jdbc.sources.a.max-active
            sources.a: {url: "jdbc:h2:mem:", max-activ: 4}               | Did you mean pool.jdbc.sources.a.max-active?
            sources.a: {url: "jdbc:h2:mem:", max-lifetime: 1800}         | pool.jdbc.sources.a.max-lifetime
            sources.a: {url: "jdbc:h2:mem:", password: 0123}             | YAML read this secret as a number
            sources.a: {url: "${UNSET_URL}"}                             | placeholder that nothing defines
            sources.a: {url: "jdbc:h2:mem:", replicas: [db2]}            | pool.jdbc.sources.a.replicas
            source.reports.url: jdbc:h2:mem:a                            | Did you mean pool.jdbc.sources.reports.url?
            sources: [{url: "jdbc:h2:mem:"}]                             | pool.jdbc.sources.0: a name is
            sources.jdbc.url: jdbc:h2:mem:a                              | pool.jdbc.sources.jdbc: that is the name of another pool
            sources.taken.url: jdbc:h2:mem:a                             | pool.jdbc.sources.taken: the application has a bean named takenJdbcClient
            replicas: [db2]                                              | pool.jdbc.replicas
            """)
    void aMistakeStopsStartUpAndNamesItsKey(String yaml, String message) {
        withYaml("pool.jdbc." + yaml)
                .withBean("takenJdbcClient", String.class, () -> "")
                .run(context -> assertThat(StartupFailures.report(context.getStartupFailure())
                                .getDescription())
                        .contains(message)
                        .doesNotContain("s3cret"));
    }
}
