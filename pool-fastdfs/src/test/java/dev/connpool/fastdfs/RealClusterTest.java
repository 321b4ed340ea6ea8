package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.inParallel;
import static dev.connpool.fastdfs.Support.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.fastdfs.FastDfsException.NoSpace;
import dev.connpool.fastdfs.FastDfsException.Unavailable;
import dev.connpool.fastdfs.TestCluster.Node;
import dev.connpool.fastdfs.TestCluster.Variant;
import dev.connpool.test.FastDfsDaemons;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What only real daemons can show. */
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

    @Test
    void callsSucceedSoonAfterTheOnlyTrackerIsBack() {
        TestCluster cluster = TestCluster.shared(Variant.REAL, 1, 1);
        try (FastDfsClient files = cluster.client().build()) {
            FileId id = files.upload(random(5), "");
            cluster.trackers().get(0).kill();
            assertThatThrownBy(() -> files.exists(id)).isInstanceOf(Unavailable.class);
            cluster.heal();

            await().atMost(Duration.ofSeconds(2))
                    .ignoreException(Unavailable.class)
                    .until(() -> files.exists(files.upload(random(5), "")));
        } finally {
            cluster.heal();
        }
    }

    /** Eight threads store and read while each node in turn is killed and restarted, then frozen and thawed. */
    @Test
    void neverAWrongByteWhileNodesAreKilledFrozenAndRestarted() throws Exception {
        TestCluster cluster = TestCluster.shared(Variant.REAL, 2, 3);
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
            cluster.heal();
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
