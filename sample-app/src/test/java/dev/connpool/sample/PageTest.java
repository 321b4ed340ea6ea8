package dev.connpool.sample;

import static dev.connpool.sample.RunningSample.problem;
import static dev.connpool.sample.RunningSample.randomBytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.connpool.test.EmbeddedFastDfs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.chrome.ChromeDriver;

/** The page in a real browser. */
class PageTest {
    @TempDir
    static Path folder;

    private static ChromeDriver browser;
    private static RunningSample sample;
    private static EmbeddedFastDfs server;

    @BeforeAll
    static void start() {
        browser = Chromium.start(folder.resolve("downloads"));
        sample = new RunningSample(folder.resolve("data"), "spring.servlet.multipart.max-file-size=1MB");
        server = sample.bean(EmbeddedFastDfs.class);
    }

    @AfterAll
    static void stop() {
        if (browser != null) {
            browser.quit();
        }
        if (sample != null) {
            sample.close();
        }
    }

    @BeforeEach
    void open() {
        browser.get(sample.url);
    }

    private static void awaitTrue(String expression) {
        await(expression)
                .atMost(Duration.ofSeconds(30))
                .pollInSameThread()
                .until(() -> Boolean.TRUE.equals(browser.executeScript("return !!(" + expression + ")")));
    }

    private static String select(String selector) {
        return "document.querySelector('" + selector + "')";
    }

    private static Object text(String selector) {
        return browser.executeScript("return " + select(selector) + ".textContent");
    }

    private static void drop(String name, int size) {
        browser.executeScript("""
                const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File([new Uint8Array(arguments[1])], arguments[0]));
                document.getElementById('drop').dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
                """, name, size);
    }

    @Test
    void aChosenImageIsListedWithItsThumbnailDownloadedAndDeleted() throws IOException {
        byte[] image = Images.of("png", 300, 200);
        Path chosen = Files.write(folder.resolve("my photo.png"), image);
        List<String> before = server.fileIds();

        browser.findElement(By.id("picker")).sendKeys(chosen.toString());
        awaitTrue(select(".files img") + "?.naturalWidth === 128");
        browser.findElement(By.className("download")).click();
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() ->
                        assertThat(folder.resolve("downloads/my photo.png")).hasBinaryContent(image));
        browser.findElement(By.className("delete")).click();
        browser.switchTo().alert().accept();

        awaitTrue("!" + select(".files img"));
        assertThat(server.fileIds()).isEqualTo(before);
    }

    @Test
    void aDroppedFileShowsProgressAndItsNameStaysText() {
        String name = "报告 \"<img src=x onerror=document.title=1>\" 'q'.html";
        server.storage().freeze();
        try {
            drop(name, 500_000);
            awaitTrue(select("#uploads progress") + "?.value === 1");
            assertThat(text("#uploads .name")).isEqualTo(name);
        } finally {
            server.storage().thaw();
        }
        awaitTrue("!" + select("#uploads li"));

        assertThat(text(".files .name")).isEqualTo(name);
        assertThat(browser.findElements(By.cssSelector("img[src=x]"))).isEmpty();
    }

    @Test
    void anOverLargeFileIsRefusedWithTheLimit() {
        drop("big.bin", (1 << 20) + 1);

        awaitTrue(select("#uploads .problem") + ".textContent.includes('at most 1 MB')");
    }

    @Test
    void aLoadRunBuildsUpWaitersDrainsAndLeavesNothingBehind() {
        List<String> before = server.fileIds();
        browser.findElement(By.id("run-load")).click();

        awaitTrue(select("#waiters") + ".textContent >= 10 && " + select("#run-load") + ".disabled");
        problem(sample.send(sample.request("POST", "/load")), 409);
        awaitTrue(select("#waiters") + ".textContent == 0 && !" + select("#run-load") + ".disabled");

        assertThat(text("#load").toString()).contains("Last run", " 0 failed");
        assertThat(server.fileIds()).isEqualTo(before);
        assertThat(browser.executeScript("""
                const canvas = document.querySelector('#chart canvas');
                const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
                const hex = (i) => '#' + [...data.slice(i, i + 3)].map((v) => v.toString(16).padStart(2, '0')).join('');
                const waiters = getComputedStyle(canvas).getPropertyValue('--waiters');
                const upperHalf = data.slice(0, data.length / 2);
                return upperHalf.some((alpha, i) => i % 4 === 3 && alpha === 255 && hex(i - 3) === waiters);
                """))
                .as("the waiters' line reaches the upper half of the chart")
                .isEqualTo(true);
    }

    @Test
    void aLostStorageIsShownAndSoIsItsReturn() {
        String path = "/files/" + sample.upload("a", randomBytes(1));
        server.storage().stop();
        try {
            sample.get(path);
            awaitTrue(select("#outage") + " && " + select(".health.down") + " && " + select(".health.up"));
        } finally {
            server.storage().start();
            awaitTrue("!" + select("#outage") + " && !" + select(".health.down"));
        }
    }

    @Test
    void fitsAPhoneAndFollowsDarkMode() {
        sample.upload("a-very-long-name".repeat(15), randomBytes(1));
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 340, "height", 700, "deviceScaleFactor", 1, "mobile", true));
        browser.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", "dark"))));
        try {
            browser.get(sample.url);

            assertThat(browser.executeScript("return document.documentElement.scrollWidth"))
                    .isEqualTo(340L);
            assertThat(browser.findElement(By.tagName("body")).getCssValue("background-color"))
                    .isEqualTo("rgba(13, 18, 28, 1)");
        } finally {
            browser.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
            browser.executeCdpCommand("Emulation.setEmulatedMedia", Map.of());
        }
    }

    @Test
    void anotherSitesPageCannotUploadDeleteOrStartLoad() throws IOException {
        String id = sample.upload("a", randomBytes(1));
        List<String> before = server.fileIds();
        HttpServer other = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        other.createContext("/", exchange -> {
            byte[] page = "<!DOCTYPE html><title>Another site</title>".getBytes(UTF_8);
            exchange.sendResponseHeaders(200, page.length);
            exchange.getResponseBody().write(page);
            exchange.close();
        });
        other.start();
        try {
            browser.get("http://127.0.0.1:" + other.getAddress().getPort());
            Object outcomes = browser.executeAsyncScript("""
                    const [url, id, done] = arguments;
                    const body = new FormData();
                    body.append('file', new File(['x'], 'x.txt'));
                    Promise.allSettled([
                      fetch(`${url}/files`, { method: 'POST', mode: 'no-cors', body }),
                      fetch(`${url}/load`, { method: 'POST', mode: 'no-cors' }),
                      fetch(`${url}/files/${id}`, { method: 'DELETE' }),
                    ]).then((results) => done(results.map((result) => result.status)));
                    """, sample.url, id);

            assertThat(outcomes)
                    .as("both posts reach the sample")
                    .isEqualTo(List.of("fulfilled", "fulfilled", "rejected"));
            assertThat(server.fileIds()).isEqualTo(before);
        } finally {
            other.stop(0);
        }
    }
}
