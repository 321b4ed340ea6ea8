package dev.connpool.sample;

import static dev.connpool.sample.RunningSample.header;
import static dev.connpool.sample.RunningSample.problem;
import static dev.connpool.sample.RunningSample.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;

class FailureTest {
    private static EmbeddedFastDfs server;
    private static RunningSample sample;

    @BeforeAll
    static void start(@TempDir Path data) {
        server = EmbeddedFastDfs.start();
        sample = new RunningSample(
                data,
                "pool.fastdfs.trackers[0]=" + server.trackerAddresses(),
                "pool.init-size=1",
                "pool.max-active=1",
                "pool.max-wait=1s");
    }

    @AfterAll
    static void stop() {
        sample.close();
        server.close();
    }

    private static void assertRetryLater(HttpResponse<byte[]> response) {
        problem(response, 503);
        assertThat(header(response, "Retry-After")).isEqualTo("1");
    }

    @Test
    void withATrackerSetThereIsNoEmbeddedServer() {
        assertThatThrownBy(() -> sample.bean(EmbeddedFastDfs.class)).isInstanceOf(NoSuchBeanDefinitionException.class);
    }

    @Test
    void anExhaustedPoolIs503() throws IOException {
        String id = sample.upload("a", randomBytes(1 << 20));
        try (InputStream holdsTheOnlyConnection =
                sample.bean(FastDfsClient.class).open(FileId.parse(id))) {
            assertRetryLater(sample.get("/files/" + id));
        }
    }

    @Test
    void aDeadServerIs503UntilItIsBackAndThePageStaysUp() {
        String path = "/files/" + sample.upload("listed.txt", randomBytes(10));
        server.stop();
        try {
            assertRetryLater(sample.get(path));
            assertRetryLater(sample.send(sample.uploadRequest("a", randomBytes(10))));
            assertRetryLater(sample.send(sample.request("DELETE", path)));
            assertThat(sample.text("/")).contains("listed.txt", "FastDFS is down");
        } finally {
            server.restart();
            await().atMost(Duration.ofSeconds(30)).until(() -> sample.get(path).statusCode() == 200);
        }
    }

    @Test
    void aFullDiskIs507() {
        server.storage().setFull(true);
        try {
            problem(sample.send(sample.uploadRequest("a", randomBytes(10))), 507);
        } finally {
            server.storage().setFull(false);
        }
    }

    @Test
    void aSmallCorruptFileIs502() throws IOException {
        String id = sample.upload("a", randomBytes(100));
        Files.write(server.storage().fileOf(id), new byte[100]);
        HttpResponse<byte[]> response = sample.get("/files/" + id);

        assertThat(problem(response, 502)).contains("CRC");
        assertThat(header(response, "X-Content-Type-Options")).isEqualTo("nosniff");
    }

    /** Less than the 60 s after which Tomcat would close the connection as idle anyway. */
    @Test
    @Timeout(40)
    void aLargeCorruptFileBreaksOffWithNothingAdded() throws Exception {
        byte[] content = randomBytes((2 << 20) + 20);
        String id = sample.upload("a", content);
        content[content.length - 1]++;
        Files.write(server.storage().fileOf(id), content);

        var received = new ByteArrayOutputStream();
        var request = sample.request("GET", "/files/" + id).build();
        assertThatThrownBy(() -> sample.http.send(
                        request, BodyHandlers.ofByteArrayConsumer(bytes -> bytes.ifPresent(received::writeBytes))))
                .isInstanceOf(IOException.class);
        assertThat(received.size()).isBetween(1, content.length - 1);
        assertThat(received.toByteArray()).isEqualTo(Arrays.copyOf(content, received.size()));
    }
}
