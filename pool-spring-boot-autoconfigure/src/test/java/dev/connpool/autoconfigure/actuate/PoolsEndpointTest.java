package dev.connpool.autoconfigure.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;

import com.jayway.jsonpath.JsonPath;
import dev.connpool.autoconfigure.FakeServer.Link;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolTimeoutException;
import java.lang.management.ManagementFactory;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import javax.management.JMException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The endpoint's three forms: the page, JSON and JMX. */
class PoolsEndpointTest {

    private static final String EXPOSED = "management.endpoints.web.exposure.include=pools";
    private static final String BROWSER = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

    /** The tests have both Tomcat and Netty, between which Boot 4 cannot choose for a reactive management port. */
    private static final String WEBFLUX_ON_NETTY = "spring.autoconfigure.exclude="
            + "org.springframework.boot.tomcat.autoconfigure.reactive.TomcatReactiveWebServerAutoConfiguration,"
            + "org.springframework.boot.tomcat.autoconfigure.actuate.web.server"
            + ".TomcatReactiveManagementContextAutoConfiguration";

    @ParameterizedTest
    @CsvSource({
        "servlet, server.servlet.context-path=/shop, /shop/actuator/pools",
        "servlet, management.server.port=0, /actuator/pools",
        "reactive, management.endpoints.web.base-path=/manage, /manage/pools",
        "reactive, management.server.port=0, /actuator/pools"
    })
    void aBrowserGetsThePageAndEveryoneElseJson(String stack, String setting, String path) {
        try (WebApplication app = new WebApplication(
                EXPOSED,
                WEBFLUX_ON_NETTY,
                "spring.main.web-application-type=" + stack,
                setting,
                setting.contains("port") ? "management.server.address=127.0.0.1" : "")) {
            assertThat(bodyOf(app.getAs(BROWSER, path), "text/html")).contains("?part=script", "?part=style");
            assertThat(bodyOf(app.getAs("*/*", path + "?part=script"), "text/javascript"))
                    .contains("fetch(");
            assertThat(bodyOf(app.getAs("text/css,*/*;q=0.1", path + "?part=style"), "text/css"))
                    .contains("prefers-color-scheme");
            assertThat(app.getAs("*/*", path + "?part=pools.html").statusCode()).isEqualTo(404);
            for (String accept : List.of("", "*/*", "application/json", "application/json, text/plain, */*")) {
                assertThat(JsonPath.<String>read(bodyOf(app.getAs(accept, path), "json"), "$.pools.orders.status"))
                        .isEqualTo("UP");
            }
            assertThat(bodyOf(app.getAs(BROWSER, path + "/orders"), "json")).contains("orders");
        }
    }

    private static String bodyOf(HttpResponse<String> response, String type) {
        assertThat(response.statusCode()).isEqualTo(200);
        assertThat(response.headers().firstValue("Content-Type").orElseThrow()).contains(type);
        return response.body();
    }

    @Test
    void theJsonHasTheHoldersAndTheLastVerdict() {
        try (WebApplication app = new WebApplication(EXPOSED, "pool.max-active=1");
                Lease<Link> unused = app.orders.acquire()) {
            assertThatThrownBy(() -> app.orders.acquire(Duration.ofMillis(50)))
                    .isInstanceOf(PoolTimeoutException.class);

            Object server = app.read("/actuator/pools/orders", "$.servers[0]");
            assertThat(server).asInstanceOf(MAP).containsKeys("waits", "waitMillis");
            assertThat(JsonPath.<String>read(server, "$.lastVerdict.cause")).isEqualTo("deadlock");
            assertThat(JsonPath.<String>read(server, "$.lastVerdict.text")).contains("waits for a second one");
            assertThat(JsonPath.<String>read(server, "$.holders[0].thread"))
                    .isEqualTo(Thread.currentThread().getName());
            assertThat(JsonPath.<Integer>read(server, "$.holders[0].heldMillis"))
                    .isGreaterThanOrEqualTo(50);
            assertThat(JsonPath.<List<String>>read(server, "$.holders[0].stack"))
                    .isNotEmpty();
            assertThat(JsonPath.<List<String>>read(server, "$.holders[0].borrowedAt"))
                    .isNotEmpty();
        }
    }

    @Test
    void onJmxAloneItIsReadOnlyAndThereIsNoPage() throws JMException {
        try (WebApplication app = onJmx("")) {
            assertThat(JsonPath.<String>read(invoke("pools"), "$.pools.orders.status"))
                    .isEqualTo("UP");
            assertThat(JsonPath.<List<?>>read(invoke("pool", "orders"), "$.servers[0].holders"))
                    .isEmpty();
            assertThatThrownBy(() -> invoke("pool", "nothing")).hasMessageContaining("[orders]");
            assertThatThrownBy(() -> invoke("evict", "orders")).hasMessageContaining("no operation named evict");
            assertThat(app.getAs(BROWSER, "/actuator/pools").statusCode()).isEqualTo(404);
            assertThat(app.getAs("*/*", "/actuator/pools?part=script").statusCode())
                    .isEqualTo(404);
        }
    }

    @Test
    void jmxCanResizeWhereThatIsAllowed() throws JMException {
        try (WebApplication app = onJmx("management.endpoint.pools.access=unrestricted")) {
            invoke("resize", "orders", "5", null);
            assertThat(app.orders.stats().maxActive()).isEqualTo(5);
            assertThatThrownBy(() -> invoke("resize", "orders", "many", null)).hasMessageContaining("whole number");
        }
    }

    private static WebApplication onJmx(String setting) {
        return new WebApplication(
                "spring.jmx.enabled=true", "management.endpoints.jmx.exposure.include=pools", setting);
    }

    private static Object invoke(String operation, String... arguments) throws JMException {
        ObjectName name = new ObjectName("org.springframework.boot:type=Endpoint,name=Pools");
        return ManagementFactory.getPlatformMBeanServer().invoke(name, operation, arguments, null);
    }
}
