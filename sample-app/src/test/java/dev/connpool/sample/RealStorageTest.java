package dev.connpool.sample;

import static dev.connpool.sample.RunningSample.ONE_SENTENCE;
import static dev.connpool.sample.RunningSample.problem;
import static dev.connpool.sample.RunningSample.randomBytes;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.fastdfs.FileId;
import dev.connpool.test.FastDfsDaemons;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The sample on a real storage, also when that is full or hangs. */
@Tag("servers")
class RealStorageTest {
    private static final String NET = System.getProperty("net", "127.0");

    @TempDir
    Path folder;

    @BeforeAll
    static void needsTheDaemons() {
        assumeTrue(FastDfsDaemons.isInstalled(), "fdfs_trackerd and fdfs_storaged are not on PATH");
    }

    private RunningSample sampleOn(FastDfsDaemons cluster) {
        return new RunningSample(
                folder.resolve("data"),
                "pool.fastdfs.trackers=" + cluster.trackerAddresses(),
                "pool.fastdfs.connect-timeout=1s",
                "pool.fastdfs.network-timeout=1s",
                "pool.max-wait=1s");
    }

    @Test
    void anImageAndItsThumbnailAreStoredServedAndDeleted() throws IOException {
        byte[] image = Images.of("png", 300, 200);
        try (var cluster = FastDfsDaemons.start(folder.resolve("cluster"), NET + ".92", 1, 1, Map.of());
                var sample = sampleOn(cluster)) {
            String id = sample.upload("照片.png", image);
            var range = sample.request("GET", "/files/" + id).header("Range", "bytes=1-3");

            assertThat(sample.bean(FileStore.class).content(FileId.parse(id)).getFilename())
                    .isEqualTo("照片.png");
            assertThat(sample.get("/files/" + id).body()).isEqualTo(image);
            assertThat(sample.send(range).body()).asString(US_ASCII).isEqualTo("PNG");
            assertThat(sample.get("/thumbnails/" + id).statusCode()).isEqualTo(200);
            assertThat(sample.send(sample.request("DELETE", "/files/" + id)).statusCode())
                    .isEqualTo(204);
            assertThat(cluster.storages().get(0).fileIds()).isEmpty();
            problem(sample.get("/files/" + id), 404);
        }
    }

    @Test
    void aFullStorageIs507AndKeepsNothing() {
        Map<String, String> noRoom = Map.of("reserved_storage_space", "99.99%");
        try (var cluster = FastDfsDaemons.start(folder.resolve("cluster"), NET + ".90", 1, 1, noRoom);
                var sample = sampleOn(cluster)) {
            for (int size : List.of(10, 3 << 20)) {
                assertThat(problem(sample.send(sample.uploadRequest("a", randomBytes(size))), 507))
                        .isEqualTo("The file storage is full.");
            }
            assertThat(sample.bean(Catalog.class).newestFirst()).isEmpty();
            assertThat(cluster.storages().get(0).fileIds()).isEmpty();
        }
    }

    @Test
    void aHungStorageIs503InOneSentenceUntilItWakes() {
        try (var cluster = FastDfsDaemons.start(folder.resolve("cluster"), NET + ".91", 1, 1, Map.of());
                var sample = sampleOn(cluster)) {
            String kept = "/files/" + sample.upload("kept", randomBytes(100));
            String doomed = "/files/" + sample.upload("doomed", randomBytes(100));
            cluster.storages().get(0).freeze();
            for (HttpRequest.Builder request : List.of(
                    sample.request("GET", kept),
                    sample.uploadRequest("a", randomBytes(3 << 20)),
                    sample.request("DELETE", doomed))) {
                assertThat(problem(sample.send(request), 503)).matches(ONE_SENTENCE);
            }
            assertThat(sample.text("/")).contains("kept", "doomed");

            cluster.storages().get(0).thaw();
            await().atMost(Duration.ofSeconds(30)).until(() -> sample.get(kept).statusCode() == 200);
            assertThat(sample.get(kept).body()).isEqualTo(randomBytes(100));
        }
    }
}
