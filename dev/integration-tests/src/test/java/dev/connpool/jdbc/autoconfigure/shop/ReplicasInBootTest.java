package dev.connpool.jdbc.autoconfigure.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.jayway.jsonpath.JsonPath;
import dev.connpool.test.jdbc.DatabaseProduct;
import dev.connpool.test.jdbc.LocalDatabase;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A web application with Boot's defaults, open-session-in-view among them, on a real primary and its replica. */
@Tag("servers")
class ReplicasInBootTest {
    private static final String ROLE = "select case when pg_is_in_recovery() then 'replica' else 'primary' end";

    @Entity(name = "Purchase")
    static class Purchase {
        @Id
        int id;
    }

    interface Purchases extends JpaRepository<Purchase, Integer> {}

    interface Mapper {
        @Select(ROLE)
        String role();
    }

    static class Transactions {
        @Transactional(readOnly = true)
        public <T> T reading(Supplier<T> work) {
            return work.get();
        }

        @Transactional
        public <T> T writing(Supplier<T> work) {
            return work.get();
        }
    }

    @RestController
    record Pages(Transactions in, EntityManager jpa, JdbcTemplate jdbc, Mapper mapper, Purchases purchases) {
        private static final AtomicInteger IDS = new AtomicInteger();

        private String roles() {
            return List.of(
                            jpa.createNativeQuery(ROLE).getSingleResult(),
                            jdbc.queryForObject(ROLE, String.class),
                            mapper.role())
                    .stream()
                    .distinct()
                    .toList()
                    .toString();
        }

        private int save() {
            Purchase purchase = new Purchase();
            purchase.id = IDS.incrementAndGet();
            return purchases.save(purchase).id;
        }

        @GetMapping("/roles")
        String oneRequest() {
            String first = in.reading(this::roles);
            save();
            return first
                    + in.writing(this::roles)
                    + in.reading(this::roles)
                    + in.writing(() -> in.reading(this::roles))
                    + roles();
        }

        @GetMapping("/saved")
        String seesWhatWasSaved() {
            int id = save();
            return purchases.existsById(id) + " " + in.writing(() -> purchases.existsById(id));
        }
    }

    @EnableAutoConfiguration
    @EnableJpaRepositories(considerNestedRepositories = true)
    @Import({Transactions.class, Pages.class})
    static class Shop {
        @Bean
        Mapper mapper(DataSource source) throws Exception {
            SqlSessionFactoryBean factory = new SqlSessionFactoryBean();
            factory.setDataSource(source);
            SqlSessionTemplate sessions = new SqlSessionTemplate(factory.getObject());
            sessions.getConfiguration().addMapper(Mapper.class);
            return sessions.getMapper(Mapper.class);
        }
    }

    @Test
    void eachTransactionOfARequestGetsTheRightServer() throws Exception {
        DatabaseProduct postgres = DatabaseProduct.POSTGRESQL;
        assumeTrue(postgres.isInstalled() || "true".equals(System.getenv("CI")), "PostgreSQL is not installed");
        try (LocalDatabase primary = LocalDatabase.startPrimary(postgres)) {
            execute(primary, "create table purchase (id int primary key)");
            try (LocalDatabase replica = primary.startReplica();
                    var context = SpringApplication.run(
                            Shop.class,
                            "--test.jdbc",
                            "--test.jpa",
                            "--server.address=127.0.0.1",
                            "--server.port=0",
                            "--spring.main.banner-mode=off",
                            "--management.endpoint.health.show-details=always",
                            "--spring.datasource.url=" + primary.url(),
                            "--spring.datasource.username=" + primary.username(),
                            "--spring.datasource.password=" + primary.password(),
                            "--pool.jdbc.max-active=3",
                            "--pool.jdbc.keepalive=1s",
                            "--pool.jdbc.replicas=" + replica.url())) {
                String site = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
                assertThat(context.containsBean("openEntityManagerInViewInterceptor"))
                        .isTrue();
                assertThat(get(site + "/roles")).isEqualTo("[replica][primary][replica][primary][primary]");

                execute(replica, "select pg_wal_replay_pause()");
                await().untilAsserted(() -> assertThat(get(site + "/saved")).isEqualTo("false true"));

                replica.kill();
                await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                    var health = JsonPath.parse(get(site + "/actuator/health"));
                    assertThat(health.read("$.status", String.class)).isEqualTo("UP");
                    assertThat(health.<List<String>>read("$..jdbc.servers[?(@.status == 'DOWN')].server"))
                            .containsExactly("127.0.0.1:" + replica.port());
                });
                assertThat(get(site + "/roles")).isEqualTo("[primary]".repeat(5));
            }
        }
    }

    private static void execute(LocalDatabase database, String sql) throws Exception {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static String get(String url) throws IOException {
        try (InputStream body = URI.create(url).toURL().openStream()) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
