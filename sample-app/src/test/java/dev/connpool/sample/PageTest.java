package dev.connpool.sample;

import static dev.connpool.sample.Page.count;
import static dev.connpool.sample.Page.select;
import static dev.connpool.sample.RunningSample.ONE_SENTENCE;
import static dev.connpool.sample.RunningSample.problem;
import static dev.connpool.sample.RunningSample.randomBytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.connpool.core.ConnectionPool;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.FastDfsCommand;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;

/** The page in a real browser. */
@Tag("servers")
class PageTest {
    @TempDir
    static Path folder;

    private static Page page;
    private static ChromeDriver browser;
    private static RunningSample sample;
    private static EmbeddedFastDfs server;

    @BeforeAll
    static void start() {
        page = new Page(folder.resolve("downloads"));
        browser = page.browser;
        sample = new RunningSample(
                folder.resolve("data"),
                RunningSample.NO_VALIDATION,
                "spring.servlet.multipart.max-file-size=1MB",
                "sample.load-duration=10m");
        server = sample.bean(EmbeddedFastDfs.class);
    }

    @AfterAll
    static void stop() {
        if (page != null) {
            page.close();
        }
        if (sample != null) {
            sample.close();
        }
    }

    @BeforeEach
    void open() {
        page.useADesktop();
        browser.get(sample.url);
    }

    private static List<String> names(String stem, int count) {
        return IntStream.rangeClosed(1, count).mapToObj(i -> stem + i).toList();
    }

    private static void storeAndShow(List<String> names) {
        names.forEach(name -> sample.upload(name, randomBytes(1)));
        browser.get(sample.url);
    }

    private static void whileTheStorageHangs(Runnable steps) {
        sample.freezeTheNextUpload();
        try {
            steps.run();
        } finally {
            server.storage().thaw();
        }
    }

    @Test
    void aChosenImageIsListedWithItsThumbnailDownloadedAndDeleted() throws IOException {
        byte[] image = Images.of("png", 300, 200);
        Path chosen = Files.write(folder.resolve("my photo.png"), image);
        List<String> before = server.fileIds();

        page.choose(List.of(chosen));
        page.awaitTrue(select(".files li:first-child img") + "?.naturalWidth === 128");
        page.find(".download").click();
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() ->
                        assertThat(folder.resolve("downloads/my photo.png")).hasBinaryContent(image));
        page.delete(".files li");

        page.awaitTrue(select(".files .name") + "?.textContent !== 'my photo.png'");
        assertThat(server.fileIds()).isEqualTo(before);
    }

    @Test
    void aDroppedFileShowsProgressAndItsNameStaysText() {
        String name = "报告 \"<img src=x onerror=document.title=1>\" 'q'.html";
        whileTheStorageHangs(() -> {
            page.drop(500_000, List.of(name));
            page.awaitTrue(select("#batch progress") + ".value === 1");
            assertThat(page.text("#batch .name")).isEqualTo(name);
        });
        page.awaitText(".files .name", "报告");
        page.drop(2 << 20, List.of(name));

        assertThat(page.text(".files .name")).isEqualTo(name);
        assertThat(page.text("#notices .name")).endsWith(name);
        assertThat(browser.findElements(By.cssSelector("img[src=x]"))).isEmpty();
    }

    @Test
    void anOverLargeFileIsRefusedWithTheLimit() {
        page.drop((1 << 20) + 1, List.of("big.bin"));

        page.awaitText("#notices", "at most 1 MB");
    }

    @Test
    void aBatchHasOneCountGoesOnWhilePagingAndAsksBeforeThePageIsLeft() {
        storeAndShow(names("earlier", 21));
        assertThat(page.asksBeforeLeaving()).isFalse();

        whileTheStorageHangs(() -> {
            page.drop(10, names("batch", 59));
            page.drop(10, List.of("batch60"));
            assertThat(page.text("#batch-count")).isEqualTo("Uploading 1 of 60");
            assertThat(page.asksBeforeLeaving()).isTrue();
            page.find("[data-control=older]").click();
            page.awaitText(".pages", "Page 2");
        });
        page.awaitText("#batch-summary", "Uploaded 60 of 60 files.");

        assertThat(sample.bean(Catalog.class).newestFirst())
                .extracting(StoredFile::name)
                .containsAll(names("batch", 60));
        assertThat(page.text(".pages")).contains("Page 2");
        assertThat(page.asksBeforeLeaving()).isFalse();
    }

    @Test
    void aCancelledBatchSendsNoMoreAndCountsTheFileThatWasAlreadySent() {
        int before = server.fileIds().size();
        whileTheStorageHangs(() -> {
            long uploads = server.storage().requests(FastDfsCommand.UPLOAD);
            page.drop(10, names("cancelled", 30));
            page.awaitTrue(select("#batch progress") + ".value * 30 > 0.999");
            await().until(() -> server.storage().requests(FastDfsCommand.UPLOAD) > uploads);
            page.pressEnterOn("#cancel");

            assertThat(page.text("#batch-summary")).isEqualTo("Cancelling…");
            assertThat(page.hasFocus("#picker")).isTrue();
        });
        page.awaitText("#batch-summary", "Cancelled. Uploaded 1 of 30 files.");
        page.awaitText(".files .name", "cancelled1");

        assertThat(server.fileIds()).hasSize(before + 1);
    }

    @Test
    void cancellingStopsAFileInMidTransfer() {
        List<String> before = server.fileIds();
        browser.executeCdpCommand("Network.enable", Map.of());
        throttleUploads(100_000);
        try {
            page.drop(1_000_000, List.of("slow"));
            page.awaitTrue(select("#batch progress") + ".value > 0");
            page.click("#cancel");
        } finally {
            throttleUploads(-1);
        }
        page.drop(1_000_000, List.of("next"));
        page.awaitText("#batch-summary", "Uploaded 1 of 1 file.");

        assertThat(server.fileIds()).hasSize(before.size() + 1);
        assertThat(page.text("#notices ul"))
                .containsOnlyOnce("Cancelled")
                .contains("slow")
                .doesNotContain("Could not");
    }

    private static void throttleUploads(int bytesPerSecond) {
        browser.executeCdpCommand(
                "Network.emulateNetworkConditions",
                Map.of("offline", false, "latency", 0, "downloadThroughput", -1, "uploadThroughput", bytesPerSecond));
    }

    @Test
    void noticesStayUntilTheyAreDismissedAndFailedUploadsCanBeRetried() throws IOException {
        Path holiday = Files.createDirectory(folder.resolve("holiday"));
        page.drop(
                holiday, Files.writeString(folder.resolve("one"), "1"), Files.writeString(folder.resolve("two"), "2"));
        page.awaitText("#batch-summary", "Uploaded 2 of 2");
        server.storage().setFull(true);
        try {
            page.drop(1, names("refused", 50));
            page.awaitText("#batch-summary", "Uploaded 0 of 50");
        } finally {
            server.storage().setFull(false);
        }
        page.drop(1, List.of("later"));
        page.awaitText("#batch-summary", "Uploaded 1 of 1");

        assertThat(page.text("#notices")).contains("51 problems", "Left out holiday", "The file storage is full.");
        page.focus("#search");
        page.pressEnterOn("#retry-all");
        page.awaitText("#batch-summary", "Uploaded 50 of 50");
        assertThat(page.evaluate(count("#notices li"))).isEqualTo(1L);
        assertThat(page.hasFocus("body")).isFalse();
        page.pressEnterOn("#notices .dismiss");
        assertThat(page.find("#notices").isDisplayed()).isFalse();
        assertThat(page.hasFocus("#search")).isTrue();
    }

    @Test
    void downloadingAFileThatHasGoneSaysSoOnThePageAndAnEmptyOneDownloads() {
        sample.upload("empty.txt", new byte[0]);
        for (String link : List.of(".download", ".files .name")) {
            String id = sample.upload("gone.txt", randomBytes(1));
            browser.get(sample.url);
            sample.bean(FastDfsClient.class).delete(FileId.parse(id));
            page.click(link);
            page.awaitText("#notices", "There is no such file.");
            assertThat(page.text("#notices .name")).isEqualTo("Could not download gone.txt");
            assertThat(page.text(".files")).doesNotContain("gone.txt");
        }
        page.click(".download");
        await().atMost(Duration.ofSeconds(30)).until(() -> Files.exists(folder.resolve("downloads/empty.txt")));
        assertThat(browser.getCurrentUrl()).isEqualTo(sample.url + "/");
    }

    @Test
    void goingBackShowsThePresentList() {
        page.drop(1, List.of("before leaving"));
        page.awaitText(".files .name", "before leaving");
        browser.findElement(By.linkText("Health")).click();
        page.awaitTrue("location.pathname.endsWith('health')");
        sample.upload("while away", randomBytes(1));
        browser.navigate().back();

        page.awaitText(".files .name", "while away");
        assertThat(page.text(".files")).contains("before leaving");
    }

    @Test
    void aSearchNarrowsTheListThroughItsPagesAndOutlastsAReload() {
        storeAndShow(names("R&D <b>报告 ", 21));
        page.find("#search").sendKeys("r&d <b>报");
        page.awaitTrue("location.search && " + select(".pages a") + "?.href.includes('%E6%8A%A5')");
        page.click("[data-control=older]");
        page.awaitText(".pages", "Page 2 of 2, 21 files");
        browser.navigate().refresh();

        assertThat(page.find("#search").getDomProperty("value")).isEqualTo("r&d <b>报");
        assertThat(page.text(".files .name")).isEqualTo("R&D <b>报告 1");
        browser.navigate().back();
        page.awaitText(".pages", "Page 1 of 2");
        page.find("#search").sendKeys("nothing");
        page.awaitText("#files", "No file has that in its name.");
        assertThat(page.hasFocus("#search")).isTrue();
    }

    @Test
    void aSidewaysPhotoIsShownUpright() throws IOException {
        page.choose(List.of(Files.write(folder.resolve("sideways.jpg"), Images.sidewaysPhoto())));
        page.awaitText(".files .name", "sideways.jpg");
        page.awaitTrue(select(".files img") + ".naturalWidth");

        assertThat(browser.executeScript("""
                const canvas = new OffscreenCanvas(128, 128).getContext('2d');
                canvas.drawImage(document.querySelector('.files img'), 0, 0, 128, 128);
                return [10, 118].map((x) => canvas.getImageData(x, 10, 1, 1).data[0] > 200 ? 'red' : 'blue');
                """)).isEqualTo(List.of("blue", "red"));
    }

    @Test
    void aFailedDeleteFarDownTheListIsInView() {
        storeAndShow(names("row", 20));
        server.storage().failNext(FastDfsCommand.DELETE, 5);
        page.delete(".files li:nth-child(20)");
        page.awaitText("#notices", "Could not delete row1");

        assertThat(page.isInView("#notices .problem")).isTrue();
        assertThat(page.text("#notices .problem")).matches(ONE_SENTENCE);
        assertThat(page.hasFocus(".files li:nth-child(20) .delete")).isTrue();
    }

    @Test
    void theKeyboardKeepsItsPlace() {
        storeAndShow(names("key", 21));
        page.focus(".files li:nth-child(2) .download");
        page.drop(1, List.of("newcomer"));
        page.awaitText(".files .name", "newcomer");
        assertThat(page.hasFocus(".files li:nth-child(3) .download")).isTrue();

        page.delete(".files li:nth-child(3)");
        page.awaitText(".files li:nth-child(3) .name", "key19");
        assertThat(page.hasFocus(".files li:nth-child(3) .delete")).isTrue();

        page.pressEnterOn("[data-control=older]");
        page.awaitText(".pages", "Page 2");
        assertThat(page.hasFocus(".files .name")).isTrue();
        page.pressEnterOn("[data-control=newer]");
        page.awaitText(".pages", "Page 1");
        assertThat(page.isInView(":focus")).isTrue();
    }

    @Test
    void theTrayNeverCoversTheFocus() {
        storeAndShow(names("tab", 20));
        page.drop((1 << 20) + 1, names("too large", 4));
        page.awaitText("#notices", "4 problems");
        page.focus("#search");

        for (int i = 0; i < 45; i++) {
            new Actions(browser).sendKeys(Keys.TAB).perform();
            page.awaitTrue("document.activeElement.getBoundingClientRect().bottom <= " + select("#notices")
                    + ".getBoundingClientRect().top");
        }
    }

    @Test
    void onAPhoneNamesShowToTheirEndAndOlderShowsTheList() {
        page.useAPhone(390);
        storeAndShow(names("holiday-in-the-mountains-with-the-whole-family-", 21));

        assertThat(page.evaluate("[...document.querySelectorAll('.files .name bdi')].every((name) =>"
                        + " name.getBoundingClientRect().right <= name.parentNode.getBoundingClientRect().right + 1)"))
                .isEqualTo(true);
        page.find("[data-control=older]").click();
        page.awaitText(".pages", "Page 2");
        assertThat(page.isInView(".files li")).isTrue();
    }

    @Test
    void aLoadRunBuildsUpWaitersDrainsAndLeavesNothingBehind() {
        List<String> before = server.fileIds();
        new Actions(browser).doubleClick(page.find("#run-load")).perform();

        page.awaitTrue(inFrame(".waiters dd") + ".some(it => it.textContent >= 10) && "
                + select("#run-load[aria-disabled=true]"));
        problem(sample.send(sample.request("POST", "/load")), 409);
        sample.bean(LoadRun.class).close();
        page.awaitTrue(inFrame(".waiters dd") + ".every(it => it.textContent == 0) && !"
                + select("#run-load[aria-disabled=true]"));

        assertThat(page.find("#notices").isDisplayed()).isFalse();
        assertThat(page.hasFocus("#run-load")).isTrue();
        assertThat(page.text("#load")).contains("Last run", " 0 failed");
        assertThat(server.fileIds()).isEqualTo(before);
        assertThat(page.evaluate(inFrame("path.waiters") + ".some(it => it.getBBox().height > 50)"))
                .as("the waiters' line reaches the upper half of the chart")
                .isEqualTo(true);
    }

    private static String inFrame(String selector) {
        return "[..." + select("#pools") + ".contentDocument.querySelectorAll('" + selector + "')]";
    }

    @Test
    void aStagedLeakAndAStagedDeadlockAreNamedAndLeaveThePoolAsItWas() {
        page.click("#stage-leak");
        page.awaitTrue(select("#stage-deadlock[aria-disabled=true]"));
        problem(sample.send(sample.request("POST", "/deadlock")), 409);
        page.awaitText("#incident", "a leak");
        assertThat(page.text("#incident")).contains("borrowed at dev.connpool.sample.Incidents.borrowAndForget");
        page.awaitTrue(inFrame(".verdict .cause") + ".some(it => it.textContent.includes('Leak'))");

        page.awaitTrue("!" + select("#stage-deadlock[aria-disabled=true]"));
        page.click("#stage-deadlock");
        page.awaitText("#incident", "a deadlock");
        assertThat(page.text("#incident")).contains("others can finish", "Incidents.writeAudit");
        page.awaitTrue(inFrame(".verdict .cause") + ".some(it => it.textContent.includes('Deadlock'))");
        assertThat(sample.bean(ConnectionPool.class).stats().busy()).isZero();
    }

    @Test
    void aLostStorageIsShownAndSoIsItsReturn() {
        String path = "/files/" + sample.upload("a", randomBytes(1));
        server.storage().stop();
        try {
            sample.get(path);
            page.awaitTrue(select("#outage") + " && " + inFrame(".server .status.down") + ".length === 1");
        } finally {
            server.storage().start();
            page.awaitTrue("!" + select("#outage") + " && " + inFrame(".status.down") + ".length === 0");
        }
    }

    @Test
    void fitsAPhoneAndFollowsDarkMode() {
        sample.upload("a-very-long-name".repeat(15), randomBytes(1));
        page.useAPhone(340);
        browser.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", "dark"))));
        browser.get(sample.url);

        assertThat(page.evaluate("document.documentElement.scrollWidth")).isEqualTo(340L);
        assertThat(page.find("body").getCssValue("background-color")).isEqualTo("rgba(13, 18, 28, 1)");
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
