package dev.connpool.autoconfigure.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.autoconfigure.FakeServer.Link;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.event.ContextClosedEvent;

class ActuatorTest {

    private static final String ORDERS = "/actuator/pools/orders";
    private static final String HEALTH = "/actuator/health/pool";

    private static WebApplication app;

    @BeforeAll
    static void start() {
        app = new WebApplication(
                "management.endpoints.web.exposure.include=*",
                "management.endpoint.health.show-details=always",
                "management.endpoint.env.show-values=always",
                "management.endpoint.pools.access=unrestricted",
                "pool.max-active=1",
                "pool.max-wait=30s",
                "pool.keepalive=100ms",
                "management.endpoint.configprops.show-values=always",
                "SSDB_PASSWORD=swordfish",
                "pool.ssdb.password=${SSDB_PASSWORD}",
                "pool.fastdfs.secretKey=swordfish2");
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void aSaturatedPoolIsUpAndShowsItsWaiterAndItsLease() {
        CompletableFuture<HttpResponse<String>> waiter;
        try (Lease<Link> lease = app.orders.acquire()) {
            waiter = app.begin("GET", "/borrow", "");
            await().until(() -> app.orders.stats().waiters() == 1
                    && !app.orders.stats().longestLeases().isEmpty());

            assertThat(app.read(HEALTH, "$.status")).isEqualTo("UP");
            assertThat(app.read(HEALTH, "$.details.orders.servers[0]"))
                    .isEqualTo(Map.of(
                            "server",
                            "fake:1",
                            "status",
                            "UP",
                            "idle",
                            0,
                            "busy",
                            1,
                            "waiters",
                            1,
                            "max",
                            1,
                            "saturated",
                            true));
            Map.of("idle", 0.0, "busy", 1.0, "waiters", 1.0, "max", 1.0)
                    .forEach((gauge, value) -> assertThat(
                                    app.read("/actuator/metrics/pool." + gauge, "$.measurements[0].value"))
                            .isEqualTo(value));
            assertThat((Integer) app.read(ORDERS, "$.servers[0].oldestWaitMillis"))
                    .isPositive();
            assertThat((Integer) app.read(ORDERS, "$.servers[0].longestLeases[0].heldMillis"))
                    .isPositive();
            assertThat(app.read("/actuator/pools", "$.pools.orders.settings.maxWait"))
                    .isEqualTo("PT30S");
        }
        assertThat(waiter.join().statusCode()).isEqualTo(200);
    }

    @Test
    void healthFollowsAnOutageWithoutBorrowingAndShowsNoSecret() {
        long borrows = app.orders.stats().borrows();
        app.server.outage = "cannot reach redis://app:swordfish@db/0?password=swordfish&ssl=true";
        try {
            await().until(() -> app.get(HEALTH).statusCode() == 503);
            assertThat(app.get(HEALTH).body())
                    .contains("cannot reach", "ssl=true")
                    .doesNotContain("swordfish");
        } finally {
            app.server.outage = null;
        }
        await().until(() -> app.get(HEALTH).statusCode() == 200);

        assertThat(app.get(ORDERS).body())
                .contains("lastFailure", "cannot reach")
                .doesNotContain("swordfish");
        assertThat(app.orders.stats().borrows()).isEqualTo(borrows);
    }

    @Test
    void credentialsInAServersNameShowNowhere() {
        try (WebApplication broker = new WebApplication(
                "orders.server=amqp://app:hun/ter2@broker",
                "management.endpoints.web.exposure.include=*",
                "management.endpoint.health.show-details=always")) {
            for (String path : new String[] {HEALTH, ORDERS, "/actuator/prometheus"}) {
                assertThat(broker.get(path).body()).contains("@broker").doesNotContain("hun/", "ter2");
            }
        }
    }

    @Test
    void ourSecretsStayMaskedWhenTheEnvironmentIsShown() {
        assertThat(app.get("/actuator/env").body())
                .contains("pool.ssdb.password", "100ms")
                .doesNotContain("swordfish");
    }

    @Test
    void theSettingsAreListedInConfigpropsWithoutTheirSecrets() {
        assertThat(app.read("/actuator/configprops/pool", "$..[?(@.prefix == 'pool')].properties.maxActive"))
                .isEqualTo(List.of(1));
        assertThat(app.get("/actuator/configprops/pool").body())
                .contains("pool.ssdb", "password")
                .doesNotContain("swordfish");
    }

    @Test
    void aFieldThatCannotBeAppliedRefusesTheWholeRequest() {
        HttpResponse<String> response = app.send("POST", ORDERS, "{\"maxActive\": 5, \"keepalive\": \"1s\"}");
        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body()).contains("keepalive");
        assertThat(app.orders.stats().maxActive()).isEqualTo(1);
    }

    @Test
    void aWaitIsAppliedWithTheSize() {
        PoolSettings before = app.orders.settings();
        assertThat(app.send("POST", ORDERS, "{\"maxActive\": 5, \"maxWait\": \"7s\"}")
                        .statusCode())
                .isEqualTo(200);
        assertThat(app.orders.settings().maxWait()).hasSeconds(7);
        assertThat(app.orders.stats().maxActive()).isEqualTo(5);
        app.orders.reconfigure(before);
    }

    @Test
    void resizeChangesTheLimit() {
        assertThat(app.send("POST", ORDERS, "{\"maxActive\": 5}").statusCode()).isEqualTo(200);
        assertThat(app.orders.stats().maxActive()).isEqualTo(5);
        app.orders.resize(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"maxActive\": 0}",
                "{\"maxActive\": \"many\"}",
                "{\"maxActive\": 99999999999}",
                "{}",
                "{\"maxActive\": 5, \"maxWait\": 7}"
            })
    void aBadSizeIsRefused(String body) {
        assertThat(app.send("POST", ORDERS, body).statusCode()).isEqualTo(400);
        assertThat(app.orders.stats().maxActive()).isEqualTo(1);
    }

    @Test
    void evictClosesTheIdleConnection() {
        Link link = app.orders.execute(borrowed -> borrowed);
        assertThat(app.send("DELETE", ORDERS, "").statusCode()).isEqualTo(200);
        await().until(() -> link.closes.get() == 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET", "POST", "DELETE"})
    void anUnknownPoolIsNotFound(String method) {
        HttpResponse<String> response = app.send(method, "/actuator/pools/nothing", "{\"maxActive\": 5}");
        assertThat(response.statusCode()).isEqualTo(404);
        assertThat(response.body()).contains("[orders]");
    }

    @Test
    void exposingTheEndpointDoesNotAllowWrites() {
        try (WebApplication exposed = new WebApplication("management.endpoints.web.exposure.include=pools")) {
            assertThat(exposed.get(ORDERS).statusCode()).isEqualTo(200);
            assertThat(exposed.send("POST", ORDERS, "{\"maxActive\": 5}").statusCode())
                    .isEqualTo(405);
            assertThat(exposed.send("DELETE", ORDERS, "").statusCode()).isEqualTo(405);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "management.endpoints.access.default=unrestricted, '', 200",
        "management.endpoints.enabled-by-default=true, '', 200",
        "management.endpoint.pools.enabled=true, '', 200",
        "management.endpoints.access.default=unrestricted, management.endpoint.pools.access=read-only, 405"
    })
    void bootsWiderSwitchesAllowWritesAsTheManualSays(String wide, String narrow, int status) {
        try (WebApplication exposed =
                new WebApplication("management.endpoints.web.exposure.include=pools", wide, narrow)) {
            assertThat(exposed.send("POST", ORDERS, "{\"maxActive\": 5}").statusCode())
                    .isEqualTo(status);
        }
    }

    @Test
    void byDefaultNothingIsExposedAndARequestOutlivesShutdown() throws Exception {
        try (WebApplication plain = new WebApplication("pool.max-active=1", "pool.max-wait=30s")) {
            assertThat(plain.get("/actuator/pools").statusCode()).isEqualTo(404);
            assertThat(plain.get("/actuator/metrics").statusCode()).isEqualTo(404);

            CountDownLatch stopping = new CountDownLatch(1);
            plain.context.addApplicationListener(event -> {
                if (event instanceof ContextClosedEvent) {
                    stopping.countDown();
                }
            });
            Lease<Link> lease = plain.orders.acquire();
            var request = plain.begin("GET", "/borrow", "");
            await().until(() -> plain.orders.stats().waiters() == 1);
            CompletableFuture<Void> closing = CompletableFuture.runAsync(plain::close);
            stopping.await();
            await().during(Duration.ofMillis(300))
                    .until(() -> plain.orders.stats().waiters() == 1);
            lease.close();

            assertThat(request.join().body()).isEqualTo("closes=0");
            closing.join();
            assertThat(plain.server.opened)
                    .singleElement()
                    .satisfies(link -> assertThat(link.closes).hasValue(1));
        }
    }
}
