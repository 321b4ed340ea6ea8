package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.RefusedContentTest.withRequests;
import static dev.connpool.fastdfs.Replica.State.DAMAGED;
import static dev.connpool.fastdfs.Replica.State.MISSING;
import static dev.connpool.fastdfs.Replica.State.WHOLE;
import static dev.connpool.fastdfs.Support.inParallel;
import static dev.connpool.fastdfs.Support.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.fastdfs.FastDfsException.BadRequest;
import dev.connpool.fastdfs.FastDfsException.NoSpace;
import dev.connpool.fastdfs.FastDfsException.NotFound;
import dev.connpool.fastdfs.FastDfsException.Unavailable;
import dev.connpool.fastdfs.TestCluster.Node;
import dev.connpool.fastdfs.TestCluster.Variant;
import dev.connpool.test.FastDfsDaemons;
import dev.connpool.test.FaultProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What only real daemons can show. */
@Tag("servers")
@Timeout(300)
class RealClusterTest {
    @Test
    void aDiskUnderTheReserveIsNoSpace() {
        try (FastDfsDaemons cluster = TestCluster.daemons(Map.of("reserved_storage_space", "99.99%"), 1, 1);
                FastDfsClient files = FastDfsClient.builder()
                        .trackers(cluster.trackerAddresses())
                        .build()) {
            assertThatThrownBy(() -> files.upload(random(5), "")).isInstanceOf(NoSpace.class);
        }
    }

    @ParameterizedTest
    @CsvSource({"262144, 0", "262144, 4", "100008, 0", "4194304, 0"})
    void refusedContentIsNeverRun(int buffer, int roundTripMillis) {
        try (TestCluster cluster = TestCluster.real(Map.of("buff_size", Integer.toString(buffer)), 1, 1)) {
            Node storage = cluster.storages().get(0);
            try (FaultProxy proxy = FaultProxy.to(storage.host(), storage.port());
                    FastDfsClient files = cluster.client()
                            .addressMap(roundTripMillis == 0 ? Map.of() : Map.of(storage.address(), proxy.address()))
                            .build();
                    FastDfsClient other = cluster.client().build()) {
                proxy.setRoundTrip(Duration.ofMillis(roundTripMillis));
                FileId canary = other.upload(random(9), "jpg");
                FileId slave = other.uploadSlave(canary, "_s", random(9), "jpg");
                FileId gone = other.uploadAppender(random(9), "log");
                other.delete(gone);
                byte[] forSlave = withRequests(canary, buffer, RefusedContentTest.SLAVE);
                byte[] forAppend = withRequests(canary, buffer, RefusedContentTest.APPEND);
                byte[] forModify = withRequests(canary, buffer, RefusedContentTest.MODIFY);

                for (int i = 0; i < 200; i++) {
                    assertThatThrownBy(() -> files.uploadSlave(canary, "_s", forSlave, "jpg"))
                            .isInstanceOf(BadRequest.class);
                    assertThatThrownBy(() -> files.append(gone, forAppend)).isInstanceOf(NotFound.class);
                    assertThatThrownBy(() -> files.modify(gone, 0, Content.of(forModify)))
                            .isInstanceOf(NotFound.class);
                }

                assertThat(storage.fileIds()).containsExactlyInAnyOrder(canary.toString(), slave.toString());
            }
        }
    }

    @Test
    void checkReplicasFindsACutAndAMissingCopy() throws IOException {
        try (TestCluster cluster = TestCluster.fresh(Variant.REAL, 1, 3);
                FastDfsClient files = cluster.client().build()) {
            for (FileId id : List.of(files.upload(random(9000), "bin"), files.uploadAppender(random(9000), "log"))) {
                cluster.awaitReplicated();
                assertThat(files.checkReplicas(id)).extracting(Replica::state).containsExactly(WHOLE, WHOLE, WHOLE);
                List<Path> replicas = cluster.storages().stream()
                        .filter(storage -> !storage.equals(cluster.sourceOf(id)))
                        .map(storage -> storage.copies().fileOf(id.toString()))
                        .toList();

                Files.write(replicas.get(0), Arrays.copyOf(random(9000), 100));
                Files.delete(replicas.get(1));

                assertThat(files.checkReplicas(id))
                        .extracting(Replica::state)
                        .containsExactlyInAnyOrder(WHOLE, DAMAGED, MISSING);
                files.delete(id);
            }
        }
    }

    /** Eight threads store and read while each node in turn is killed and restarted, then frozen and thawed. */
    @Test
    void neverAWrongByteWhileNodesAreKilledFrozenAndRestarted() throws Exception {
        TestCluster cluster = TestCluster.fresh(Variant.REAL, 2, 3);
        Map<FileId, Integer> stored = new ConcurrentHashMap<>();
        AtomicBoolean done = new AtomicBoolean();
        AtomicInteger seeds = new AtomicInteger();
        AtomicInteger reads = new AtomicInteger();
        AtomicInteger unreplicated = new AtomicInteger();
        try (FastDfsClient files = cluster.client()
                .connectTimeout(Duration.ofSeconds(1))
                .networkTimeout(Duration.ofSeconds(2))
                .build()) {
            inParallel(9, thread -> {
                if (thread == 0) {
                    try {
                        injectFaults(cluster);
                    } finally {
                        done.set(true);
                    }
                }
                List<FileId> mine = new ArrayList<>();
                for (Random random = new Random(thread); !done.get(); Thread.sleep(20)) {
                    int seed = seeds.incrementAndGet();
                    FileId id = files.upload(content(seed), "bin");
                    stored.put(id, seed);
                    mine.add(id);
                    for (FileId old : List.of(id, mine.get(random.nextInt(mine.size())))) {
                        try {
                            assertThat(files.download(old)).isEqualTo(content(stored.get(old)));
                            reads.incrementAndGet();
                        } catch (Unavailable onlyOnTheFaultyNode) {
                            unreplicated.incrementAndGet();
                        }
                    }
                }
            });
            stored.forEach((id, seed) -> assertThat(files.download(id)).isEqualTo(content(seed)));
        } finally {
            cluster.close();
        }
        System.out.printf(
                "Chaos: %d uploads, %d reads, %d reads of files that only a faulty node had%n",
                stored.size(), reads.get(), unreplicated.get());
        assertThat(unreplicated.get()).isLessThan(reads.get() / 10);
    }

    private static void injectFaults(TestCluster cluster) throws InterruptedException {
        for (Node node : Stream.concat(cluster.trackers().stream(), cluster.storages().stream())
                .toList()) {
            node.kill();
            Thread.sleep(1500);
            cluster.heal();
            node.freeze();
            Thread.sleep(4000);
            cluster.heal();
            Thread.sleep(1500);
        }
    }

    private static byte[] content(int seed) {
        return random(seed % 50 == 0 ? 600_000 : seed % 9000, seed);
    }
}
