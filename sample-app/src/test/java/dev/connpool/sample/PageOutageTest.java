package dev.connpool.sample;

import static dev.connpool.sample.Page.count;
import static dev.connpool.sample.RunningSample.ONE_SENTENCE;
import static dev.connpool.sample.RunningSample.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.test.EmbeddedFastDfs;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The page in a real browser, on applications that are stopped or have other settings. */
@Tag("servers")
class PageOutageTest {
    private static Page page;

    @TempDir
    Path data;

    @BeforeAll
    static void start(@TempDir Path downloads) {
        page = new Page(downloads);
    }

    @AfterAll
    static void stop() {
        if (page != null) {
            page.close();
        }
    }

    @Test
    void whatAnOutageCausedClearsWithItExceptAnUploadWhichCanBeRetried() {
        int port;
        try (RunningSample sample = new RunningSample(data)) {
            port = sample.port();
            sample.upload("older", randomBytes(1));
            sample.upload("newer", randomBytes(1));
            page.browser.get(sample.url);
        }
        page.click("#run-load");
        page.drop(1, List.of("unlucky"));
        page.delete(".files li");
        page.click(".files li:nth-child(2) .download");
        page.awaitTrue(count("#notices li") + " === 4");
        page.awaitText("main", "does not answer");
        assertThat(page.text("#notices"))
                .contains("load run", "upload unlucky", "delete newer", "download older", "does not answer");

        try (RunningSample sample = new RunningSample(port, data)) {
            page.awaitTrue("!document.body.innerText.includes('does not answer')");
            assertThat(page.text("#notices ul")).containsOnlyOnce("Could not").contains("upload unlucky");
            page.click("#notices .retry");
            page.awaitText(".files .name", "unlucky");
            assertThat(page.find("#notices").isDisplayed()).isFalse();
        }
    }

    @Test
    void aHungStorageIsOneSentence() {
        try (RunningSample sample = new RunningSample(data, "pool.fastdfs.network-timeout=500ms", "pool.max-wait=1s")) {
            page.browser.get(sample.url);
            sample.bean(EmbeddedFastDfs.class).storage().freeze();
            page.drop(1, List.of("stuck"));
            page.awaitText("#notices", "Could not upload stuck");
            sample.bean(EmbeddedFastDfs.class).storage().thaw();

            assertThat(page.text("#notices .problem")).matches(ONE_SENTENCE);
            assertThat(page.isInView("#notices .problem")).isTrue();
        }
    }

    @Test
    void aNegativeLimitIsNoLimit() {
        try (RunningSample sample = new RunningSample(data, "spring.servlet.multipart.max-file-size=-1")) {
            page.browser.get(sample.url);
            page.drop(2 << 20, List.of("any size"));

            page.awaitText(".files .name", "any size");
            assertThat(page.text("#drop")).contains("Of any size").doesNotContain("-1");
        }
    }
}
