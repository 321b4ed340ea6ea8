package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.CallObserver;
import dev.connpool.test.FastDfsDaemons;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The client infers {@code download_server} from how a tracker answers, so this holds it to real ones. */
@Tag("servers")
@Timeout(300)
class DownloadPolicyTest {
    private final Set<String> used = new HashSet<>();

    @ParameterizedTest(name = "download_server = {0}")
    @CsvSource({"0, 3", "1, 1"})
    void downloadsUseTheStoragesThatTheTrackerWould(String policy, int storages, @TempDir Path folder)
            throws IOException {
        byte[] content = random(12 << 20);
        Path target = folder.resolve("target");
        try (FastDfsDaemons cluster = TestCluster.daemons(Map.of("download_server", policy), 1, 3);
                FastDfsClient files = FastDfsClient.builder()
                        .trackers(cluster.trackerAddresses())
                        .observer((client, operation) -> new CallObserver.Call() {
                            @Override
                            public void server(String server) {
                                if (operation.equals("download") && !server.equals(cluster.trackerAddresses())) {
                                    used.add(server);
                                }
                            }
                        })
                        .build()) {
            FileId id = files.upload(content, "bin");
            // A replica counts as up to date once it has had a later upload from every storage.
            await().atMost(Duration.ofMinutes(2)).until(() -> {
                files.upload(random(1), "bin");
                return files.storages(id.group()).stream()
                        .allMatch(storage -> storage.syncedUntil().isAfter(id.created()));
            });
            cluster.awaitReplicated();

            files.download(id, target);
            assertThat(Arrays.mismatch(Files.readAllBytes(target), content)).isEqualTo(-1);
            assertThat(used).hasSize(storages);

            used.clear();
            for (int i = 0; i < 100; i++) {
                assertThat(files.download(id, 0, 10)).isEqualTo(Arrays.copyOf(content, 10));
            }
            assertThat(used)
                    .hasSize(storages)
                    .anyMatch(server -> server.startsWith(files.info(id).source() + ":"));
        }
    }
}
