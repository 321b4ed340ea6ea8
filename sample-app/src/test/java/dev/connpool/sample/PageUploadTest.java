package dev.connpool.sample;

import static dev.connpool.sample.Page.count;
import static dev.connpool.sample.Page.select;
import static dev.connpool.sample.RunningSample.ONE_SENTENCE;
import static dev.connpool.sample.RunningSample.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.FastDfsCommand;
import dev.connpool.test.FaultProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** In a real browser: whatever interrupts an upload, the page shows what is stored, and nothing is stored twice. */
@Tag("servers")
class PageUploadTest {
    private static final int FILES = 5;

    @TempDir
    static Path folder;

    private static Page page;
    private static RunningSample sample;
    private static EmbeddedFastDfs server;
    private static List<Path> batch;
    private static List<String> names;

    @BeforeAll
    static void start() throws IOException {
        page = new Page(folder.resolve("downloads"));
        sample = new RunningSample(folder.resolve("data"), "pool.max-wait=2s", RunningSample.NO_VALIDATION);
        server = sample.bean(EmbeddedFastDfs.class);
        names = IntStream.range(0, FILES).mapToObj(i -> "file" + i).toList();
        batch = new ArrayList<>();
        for (String name : names) {
            batch.add(Files.write(folder.resolve(name), randomBytes((1 << 20) + batch.size())));
        }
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
        page.browser.get(sample.url);
    }

    @AfterEach
    void deleteEverything() throws IOException {
        for (StoredFile file : sample.bean(Catalog.class).newestFirst()) {
            sample.bean(FileStore.class).delete(FileId.parse(file.id()));
        }
    }

    /** The page, the catalog and the storage all have just these files, oldest first. */
    private static void assertStored(List<String> expected) {
        List<String> newestFirst = new ArrayList<>(expected);
        Collections.reverse(newestFirst);
        page.awaitTrue("[...document.querySelectorAll('.files li')].map((row) => row.dataset.name).join() === '"
                + String.join(",", newestFirst) + "'");
        assertThat(sample.names()).isEqualTo(newestFirst);
        assertThat(server.fileIds()).hasSameSizeAs(expected);
    }

    /** Cancels so long after the browser has begun a file, has reported progress, or has sent it whole. */
    @ParameterizedTest
    @CsvSource({
        "1, loadstart, 0",
        "1, progress, 0",
        "1, load, 0",
        "2, loadstart, 1",
        "2, loadstart, 3",
        "2, loadstart, 6",
        "2, loadstart, 10",
        "2, loadstart, 15",
        "2, loadstart, 25",
        "2, progress, 0",
        "2, progress, 2",
        "2, load, 0",
        "2, load, 2",
        "2, load, 5",
        "2, load, 10",
        "2, load, 20",
        "5, progress, 0",
        "5, load, 0"
    })
    void aCancelledBatchShowsWhatIsStoredAndTheRestCanBeSentOnce(int file, String event, int millis) {
        page.browser.executeScript("""
                const [file, event, millis] = arguments;
                const send = XMLHttpRequest.prototype.send;
                const cancel = () => document.getElementById('cancel').click();
                let sent = 0;
                XMLHttpRequest.prototype.send = function (body) {
                  if (body instanceof FormData && ++sent === file) {
                    const soon = () => (millis ? setTimeout(cancel, millis) : queueMicrotask(cancel));
                    this.upload.addEventListener(event, soon, { once: true });
                  }
                  send.call(this, body);
                };
                """, file, event, millis);
        page.choose(batch);
        page.awaitText("#batch-summary", "Uploaded");

        int stored = sample.names().size();
        assertThat(page.text("#batch-summary")).endsWith("Uploaded " + stored + " of " + FILES + " files.");
        assertStored(names.subList(0, stored));
        if (stored < FILES) {
            assertThat(page.text("#notices .problem")).isEqualTo(String.join(", ", names.subList(stored, FILES)));
            page.click("#notices .retry");
            page.awaitText("#batch-summary", "Uploaded " + (FILES - stored) + " of " + (FILES - stored));
            assertThat(page.text("#batch-summary")).doesNotContain("already");
        }
        assertStored(names);
        assertThat(page.find("#notices").isDisplayed()).isFalse();
    }

    @Test
    void choosingACancelledBatchAgainStoresOnlyTheRest() {
        whileTheFirstFileIsBeingStored(batch, () -> page.click("#cancel"));
        page.awaitText("#notices", "file1, file2, file3, file4");
        page.choose(batch.subList(0, 3));
        page.awaitText("#batch-summary", "Uploaded 3 of 3 files. 1 was already stored.");
        assertThat(page.text("#notices .problem")).isEqualTo("file3, file4");

        page.browser.navigate().refresh();
        page.choose(batch);
        page.awaitText("#batch-summary", "Uploaded 5 of 5 files. 3 were already stored.");
        assertStored(names);
    }

    private static void whileTheFirstFileIsBeingStored(List<Path> files, Runnable step) {
        sample.freezeTheNextUpload();
        long before = server.storage().requests(FastDfsCommand.UPLOAD);
        try {
            page.choose(files);
            await().until(() -> server.storage().requests(FastDfsCommand.UPLOAD) > before);
            step.run();
        } finally {
            server.storage().thaw();
        }
    }

    @Test
    void aLostReplyIsNoFailure() {
        try (FaultProxy network = FaultProxy.to("127.0.0.1", sample.port())) {
            page.browser.get("http://" + network.address());
            whileTheFirstFileIsBeingStored(batch.subList(0, 1), network::reset);

            page.awaitText("#batch-summary", "Uploaded 1 of 1");
            assertStored(List.of("file0"));
            assertThat(page.text("#notices")).doesNotContain("upload");
        }
    }

    @Test
    void aFileThatWasStoredWhileTheNetworkWasDownLosesItsNoticeAndARetryMakesNoCopy() {
        try (FaultProxy network = FaultProxy.to("127.0.0.1", sample.port())) {
            page.browser.get("http://" + network.address());
            whileTheFirstFileIsBeingStored(batch.subList(0, 1), () -> {
                network.stop();
                page.awaitText("#notices", "Could not upload file0");
            });
            // Clicked once the notice has gone, it stands for a click just before that.
            page.evaluate("window.retry = " + select("#notices .retry"));
            network.start();

            page.awaitText("#batch-summary", "Uploaded 1 of 1");
            assertThat(page.find("#notices").isDisplayed()).isFalse();
            page.evaluate("window.retry.click()");
            page.awaitText("#batch-summary", "1 was already stored");
            assertStored(List.of("file0"));
        }
    }

    @Test
    void aFileThatFailedBeforeItsBatchWasCancelledCanStillBeRetried() {
        try (FaultProxy network = FaultProxy.to("127.0.0.1", sample.port())) {
            page.browser.get("http://" + network.address());
            network.stop();
            page.evaluate("new MutationObserver(() => " + select("#cancel") + ".click()).observe("
                    + select("#notices ul") + ", { childList: true })");
            page.choose(batch.subList(0, 3));
            page.awaitText("#batch-summary", "Cancelled. Uploaded 0 of 3");
            network.start();
            page.awaitTrue("performance.getEntriesByType('resource').filter((entry) =>"
                    + " entry.name.includes('/uploads/') && entry.responseStatus === 204).length === 2");

            page.browser.executeScript("document.getElementById('cancel').click = () => {}");
            page.click("#retry-all");
            assertStored(names.subList(0, 3));
        }
    }

    @Test
    void aFullClusterRefusesUploadsAndStillServesAndAFailedFileThatIsChosenAgainLosesItsNotice() {
        sample.upload("kept", randomBytes(10));
        open();
        server.storage().setFull(true);
        try {
            page.choose(batch.subList(0, 2));
            page.awaitText("#batch-summary", "Uploaded 0 of 2");
            assertThat(page.text("#notices .problem")).isEqualTo("The file storage is full.");
            assertStored(List.of("kept"));
            page.click(".download");
            await().until(() -> Files.exists(folder.resolve("downloads/kept")));
        } finally {
            server.storage().setFull(false);
        }

        page.choose(batch.subList(0, 1));
        page.awaitText("#batch-summary", "Uploaded 1 of 1");
        assertThat(page.text("#notices ul")).contains("file1").doesNotContain("file0");
        page.click("#notices .retry");
        assertStored(List.of("kept", "file0", "file1"));
    }

    @Test
    void aClusterThatIsDownKeepsTheListAndEachFailureIsASentence() {
        String path = "/files/" + sample.upload("kept", randomBytes(10));
        open();
        server.stop();
        try {
            page.choose(batch.subList(0, 1));
            page.awaitText("#notices", "Could not upload file0");
            assertThat(page.text("#notices .problem")).matches(ONE_SENTENCE);
            page.click(".download");
            page.awaitText("#notices", "Could not download kept");
            assertThat(page.text("#notices .problem")).matches(ONE_SENTENCE);
            page.delete(".files li");
            page.awaitText("#notices", "Could not delete kept");
            assertThat(page.text("#notices .problem")).matches(ONE_SENTENCE);
            page.awaitText("main", "FastDFS is down");
            assertThat(page.evaluate(count(".files li"))).isEqualTo(1L);
        } finally {
            server.restart();
            await().until(() -> sample.get(path).statusCode() == 200);
        }

        page.awaitTrue("!document.body.innerText.includes('FastDFS is down')");
        page.click("#notices .retry");
        assertStored(List.of("kept", "file0"));
    }
}
