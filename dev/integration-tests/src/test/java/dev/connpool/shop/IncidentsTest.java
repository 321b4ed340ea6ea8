package dev.connpool.shop;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.jayway.jsonpath.JsonPath;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.HeldLease;
import dev.connpool.jdbc.PoolDataSource;
import dev.connpool.test.FaultProxy;
import dev.connpool.test.jdbc.DatabaseProduct;
import dev.connpool.test.jdbc.LocalDatabase;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;

/** Stages each incident in the {@link Shop}, on PostgreSQL, and reads what the pool says of it. */
@Tag("servers")
@ExtendWith(OutputCaptureExtension.class)
class IncidentsTest {
    private static final int SIZE = 4;
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static LocalDatabase database;
    private static FaultProxy network;
    private static ConfigurableApplicationContext shop;
    private static ConnectionPool<?> pool;
    private static Shop.Bank bank;

    private final List<CompletableFuture<HttpResponse<String>>> requests = new ArrayList<>();

    @BeforeAll
    static void start() throws IOException {
        DatabaseProduct postgres = DatabaseProduct.POSTGRESQL;
        assumeTrue(postgres.isInstalled() || "true".equals(System.getenv("CI")), "PostgreSQL is not installed");
        database = LocalDatabase.start(postgres);
        network = FaultProxy.to(LocalDatabase.HOST, database.port());
        shop = SpringApplication.run(
                Shop.class,
                "--test.jdbc",
                "--test.jpa",
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--spring.main.banner-mode=off",
                "--spring.main.web-application-type=servlet",
                "--logging.level.root=error",
                "--logging.level.org.hibernate=off",
                "--logging.level.dev.connpool=warn",
                "--management.endpoints.web.exposure.include=pools",
                "--pool.fastdfs.enabled=false",
                "--pool.init-size=" + SIZE,
                "--pool.max-active=" + SIZE,
                "--spring.jpa.hibernate.ddl-auto=create",
                "--spring.datasource.url=" + database.url(network.port()),
                "--spring.datasource.username=" + database.username(),
                "--spring.datasource.password=" + database.password());
        pool = shop.getBean(PoolDataSource.class).pools().get(0);
        bank = shop.getBean(Shop.Bank.class);
    }

    @AfterAll
    static void stop() {
        if (database != null) {
            try (LocalDatabase unused = database;
                    FaultProxy alsoUnused = network) {
                shop.close();
            }
        }
    }

    /** A wait of over a second also keeps one test's verdict from serving the next. */
    @BeforeEach
    void reset() {
        setMaxWait(Duration.ofMillis(1200));
        bank.callers.set(0);
        bank.answer = new CompletableFuture<>();
    }

    @AfterEach
    void recover(CapturedOutput log) throws SQLException {
        String json = send("/actuator/pools").join().body();
        bank.answer.complete(true);
        network.heal();
        for (Connection connection : shop.getBean(Shop.Web.class).forgotten) {
            connection.close();
        }
        requests.forEach(CompletableFuture::join);
        until(() -> pool.stats().busy() == 0);
        assertThat(log.getAll() + json).doesNotContain("Lovelace", "top secret", "(4711)");
    }

    @Test
    void aSlowStatement(CapturedOutput log) throws SQLException {
        String sql = "select count(*) from pg_advisory_xact_lock_shared(?) where ? <> ?";
        try (Connection blocker = database.connect();
                Statement lock = blocker.createStatement()) {
            lock.execute("select pg_advisory_lock(4711)");
            send(SIZE, "/report");
            untilAllAre("running \"" + sql);

            assertThat(timeout()).contains("a slow operation", sql, "from dev.connpool.shop.Shop$Web.report(");
            assertLogged(log, "4 held for up to", "http-nio-", sql);
            String json = send("/actuator/pools").join().body();
            assertThat(JsonPath.<List<String>>read(json, "$..holders[*].activity"))
                    .hasSize(SIZE)
                    .allSatisfy(activity -> assertThat(activity).contains(sql));
        }
    }

    @Test
    void aRemoteCallUnderOpenSessionInView() {
        send(SIZE, "/view");
        until(() -> bank.callers.get() == SIZE);
        assertThat(timeout())
                .contains("not in use (idle)", "in dev.connpool.shop.Shop$Bank.charge(")
                .contains("borrowed at dev.connpool.shop.Shop$Web.view(");
    }

    @Test
    void aRemoteCallInATransaction() {
        send(SIZE, "/pay");
        until(() -> bank.callers.get() == SIZE);
        assertThat(timeout()).contains("not in use (idle in a transaction)", "in dev.connpool.shop.Shop$Bank.charge(");
        assertThat(pool.holders())
                .map(HeldLease::activity)
                .allMatch(it -> it.matches("idle in a transaction for .* s"));
    }

    @Test
    void aLeak(CapturedOutput log) {
        String line = "borrowed at dev.connpool.shop.Shop$Web.export(Shop.java:";
        send(SIZE / 2, "/export");
        assertLogged(log, "may run out of connections", "a leak", line);
        assertThat(send("/quick").join().statusCode()).isEqualTo(200);

        send(SIZE / 2, "/export").forEach(CompletableFuture::join);
        assertThat(timeout()).contains("a leak", line);
    }

    @Test
    void aRequiresNewDeadlock(CapturedOutput log) {
        setMaxWait(ofSeconds(30));
        List<CompletableFuture<HttpResponse<String>>> orders = send(SIZE, "/place");
        until(() -> bank.callers.get() == SIZE);
        bank.answer.complete(true);

        assertThat(orders)
                .map(CompletableFuture::join)
                .filteredOn(response -> response.statusCode() != 200)
                .singleElement()
                .extracting(HttpResponse::body)
                .asString()
                .contains("SQLTransientConnectionException", "others can finish", "a deadlock")
                .contains("at dev.connpool.shop.Shop$Checkout.place(", "calling dev.connpool.shop.Shop$Audit.record");
        assertLogged(log, "a deadlock", "now waiting for another connection");
    }

    @Test
    void aSilentServer() {
        send(SIZE / 2, "/view");
        send(SIZE / 2, "/view-again");
        until(() -> bank.callers.get() == SIZE);
        network.blackHole();
        bank.answer.complete(true);
        untilAllAre("running");
        try {
            assertThat(timeout()).contains("the server is silent");
        } finally {
            network.reset();
        }
    }

    @Test
    void aPoolThatIsTooSmall() {
        List<String> failures = send(150, "/quick").stream()
                .map(CompletableFuture::join)
                .filter(response -> response.statusCode() != 200)
                .map(HttpResponse::body)
                .toList();
        assertThat(failures).anyMatch(it -> it.matches(".*too small.*needs about \\d+ connections.*max-active.*"));
    }

    private static void setMaxWait(Duration wait) {
        pool.reconfigure(pool.settings().toBuilder().maxWait(wait).build());
    }

    private String timeout() {
        HttpResponse<String> response = send("/quick").join();
        assertThat(response.statusCode()).isEqualTo(500);
        return response.body();
    }

    private static void assertLogged(CapturedOutput log, String... parts) {
        await().atMost(ofSeconds(30)).untilAsserted(() -> assertThat(log).contains(parts));
    }

    private static void untilAllAre(String activity) {
        until(() -> pool.holders().stream()
                        .filter(holder -> holder.activity().startsWith(activity))
                        .count()
                == SIZE);
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(ofSeconds(30)).pollInterval(Duration.ofMillis(20)).until(condition);
    }

    private List<CompletableFuture<HttpResponse<String>>> send(int count, String path) {
        return Stream.generate(() -> send(path)).limit(count).toList();
    }

    private CompletableFuture<HttpResponse<String>> send(String path) {
        URI uri = URI.create("http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port") + path);
        HttpRequest request = HttpRequest.newBuilder(uri).timeout(ofSeconds(60)).build();
        CompletableFuture<HttpResponse<String>> response =
                HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString());
        requests.add(response);
        return response;
    }
}
