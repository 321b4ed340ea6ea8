package dev.connpool.sample;

import static dev.connpool.sample.Page.count;
import static dev.connpool.sample.Page.select;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.autoconfigure.Pools;
import dev.connpool.core.ConnectionActivity;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolTimeoutException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.annotation.Bean;

/** Actuator's page of the pools in a real browser, under another path and a policy that forbids inline scripts. */
@Tag("servers")
class PoolsPageTest {
    private static final String MARKUP = "<img src=x onerror=window.hacked=1>";

    private static Page page;
    private static RunningSample sample;
    private static ConnectionPool<?> orders;

    private final CompletableFuture<Boolean> bank = new CompletableFuture<>();

    /** Not annotated, so that only this test's application has it. */
    static class OrdersPool {
        @Bean
        ConnectionPool<String> orders() {
            ConnectionFactory<String> factory = new ConnectionFactory<>() {
                @Override
                public String open() {
                    return "connection";
                }

                @Override
                public ConnectionActivity activity(String connection) {
                    return ConnectionActivity.running("select " + MARKUP + " from " + "a_long_name".repeat(20));
                }

                @Override
                public String server() {
                    return "<b>db</b>:5432";
                }
            };
            return ConnectionPool.create(
                    "orders",
                    factory,
                    PoolSettings.builder().initSize(2).maxActive(2).build());
        }
    }

    @BeforeAll
    static void start(@TempDir Path downloads, @TempDir Path data) {
        page = new Page(downloads);
        sample = new RunningSample(
                data,
                "spring.main.sources=" + OrdersPool.class.getName(),
                "management.endpoints.web.base-path=/manage",
                "management.endpoints.web.path-mapping.pools=connections");
        orders = (ConnectionPool<?>) sample.bean(Pools.class).get("orders");
    }

    @AfterAll
    static void stop() {
        if (page != null) {
            page.close();
            sample.close();
        }
    }

    @AfterEach
    void reset() {
        bank.complete(true);
        page.useADesktop();
    }

    private void exhaustThePool() {
        for (int i = 0; i < 2; i++) {
            new Thread(() -> orders.execute(connection -> bank.join()), MARKUP + i).start();
        }
        page.browser.get(sample.url + "/manage/connections");
        page.awaitText("[data-key=orders] .busy dd", "2 of 2");
        assertThatThrownBy(() -> orders.acquire(Duration.ofMillis(100))).isInstanceOf(PoolTimeoutException.class);
        page.awaitText("[data-key=orders] .verdict", "Slow operation");
    }

    @Test
    void showsTheHoldersAndTheVerdictAsTextAndFollowsThePool() {
        exhaustThePool();
        assertThat(page.evaluate(count(".holder"))).as("alike, so one group").isEqualTo(1L);
        assertThat(page.text(".holder summary")).contains(MARKUP + 0, MARKUP + 1, "select " + MARKUP, "PoolsPageTest");
        assertThat(page.text("[data-key=orders] .verdict .text")).contains(MARKUP);
        assertThat(page.text("[data-key=orders] h3")).isEqualTo("<b>db</b>:5432");
        assertThat(page.evaluate(count("img, b"))).isEqualTo(0L);
        page.awaitTrue(select("[data-key=orders] path.timeouts") + ".getBBox().height > 50");

        page.pressEnterOn(".holder summary");
        String held = page.text(".holder .held");
        page.awaitTrue(select(".holder .held") + ".textContent !== '" + held + "'");
        assertThat(page.find(".holder .stack").getText()).startsWith("dev.connpool.sample.PoolsPageTest.");
        assertThat(page.hasFocus(".holder summary")).isTrue();

        bank.complete(true);
        page.awaitTrue(count(".holder") + " === 0");
        assertThat(page.find("[data-key=orders] .verdict").isDisplayed()).isTrue();
        assertThat((List<?>) page.evaluate("performance.getEntriesByType('resource').map(it => it.name)"))
                .isNotEmpty()
                .allSatisfy(url -> assertThat(url).asString().startsWith(sample.url + "/"));
        assertThat(page.evaluate(count("button, form, input"))).isEqualTo(0L);
    }

    @Test
    void fitsAPhoneAndFollowsDarkMode() {
        page.useAPhone(320);
        page.browser.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", "dark"))));
        exhaustThePool();
        page.click(".holder summary");
        assertThat(page.evaluate("document.documentElement.scrollWidth")).isEqualTo(320L);
        assertThat(page.evaluate("getComputedStyle(document.body).backgroundColor"))
                .isEqualTo("rgb(13, 18, 28)");
    }

    @Test
    void goingBackShowsThePageAndNotItsJson() {
        page.browser.get(sample.url + "/manage/connections");
        page.awaitText("main", "orders");
        page.browser.get(sample.url + "/manage/health");
        page.browser.navigate().back();
        page.awaitText("h1", "Connection pools");
    }

    @Test
    void saysWhenTheApplicationDoesNotAnswerAndCarriesOn() {
        page.browser.get(sample.url + "/manage/connections");
        page.awaitText("main", "orders");
        page.browser.executeCdpCommand("Network.enable", Map.of());
        page.browser.executeCdpCommand("Network.setBlockedURLs", Map.of("urls", List.of("*")));
        page.awaitText("body", "does not answer");
        page.browser.executeCdpCommand("Network.setBlockedURLs", Map.of("urls", List.of()));
        page.awaitTrue(select("#offline") + ".hidden");
    }
}
