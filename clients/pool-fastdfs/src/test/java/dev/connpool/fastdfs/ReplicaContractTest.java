package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.inParallel;
import static dev.connpool.fastdfs.Support.random;
import static dev.connpool.fastdfs.Support.utf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.PoolSettings;
import dev.connpool.fastdfs.Replica.State;
import dev.connpool.fastdfs.TestCluster.Node;
import dev.connpool.fastdfs.TestCluster.Variant;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What replication must survive, and what works while a storage is away, on embedded and on real storages. */
@Tag("contract")
@ParameterizedClass(name = "{0}")
@EnumSource(
        value = Variant.class,
        names = {"EMBEDDED", "REAL"})
@Timeout(300)
class ReplicaContractTest {
    private static final UploadOptions NAMED = UploadOptions.defaults().withMetadata(Map.of("name", "a.jpg"));

    @Parameter
    Variant variant;

    private TestCluster cluster;
    private FastDfsClient files;

    @AfterEach
    void close() {
        if (files != null) {
            files.close();
            cluster.close();
        }
    }

    @Test
    void aRegeneratedFileOutlivesItsStorage() {
        start(3);
        FileId appender = files.uploadAppender(Content.of(utf8("content")), NAMED);
        cluster.awaitReplicated();
        cluster.lag();

        List<FileId> ordinary = new ArrayList<>();
        cluster.whileReplicating(() -> ordinary.add(files.regenerate(appender)));
        FileId id = ordinary.get(0);
        cluster.sourceOf(id).kill();

        assertThat(cluster.storages()).allSatisfy(storage -> {
            assertThat(storage.content(id)).contains(utf8("content"));
            assertThat(storage.metadata(id)).isEqualTo(NAMED.metadata());
        });
    }

    @Test
    void copiesStayEqualWhenFourClientsAppendAtOnce() throws Exception {
        start(3);
        int count = Integer.getInteger("appenders", variant.isReal() ? 300 : 30);
        List<FileId> ids = new ArrayList<>();
        while (ids.size() < count) {
            ids.add(files.uploadAppender(utf8("start"), "log"));
        }
        cluster.awaitReplicated();
        CyclicBarrier together = new CyclicBarrier(4);
        Map<FileId, Integer> sizes = new ConcurrentHashMap<>();

        inParallel(4, thread -> {
            Random random = new Random(thread);
            try (FastDfsClient client = cluster.client().build()) {
                for (FileId id : ids) {
                    for (int round = 0; round < 3; round++) {
                        byte[] record = random(100 * (1 + random.nextInt(3)), random.nextLong());
                        together.await(1, TimeUnit.MINUTES);
                        client.append(id, record);
                        sizes.merge(id, record.length, Integer::sum);
                    }
                }
            }
        });

        cluster.awaitReplicated();
        assertThat(ids).allMatch(id -> cluster.sourceOf(id).content(id).orElseThrow().length == 5 + sizes.get(id));
        long differing = ids.stream()
                .filter(id -> cluster.storages().stream()
                                .map(it -> it.content(id).map(ByteBuffer::wrap))
                                .distinct()
                                .count()
                        > 1)
                .count();
        assertThat(differing)
                .as("of %d files, those whose copies differ", count)
                .isZero();
    }

    @Test
    void whileTheOwnerIsDownItsFilesAreReadAndDeletedForGood() {
        start(3);
        FileId id = files.upload(Content.of(utf8("image")), NAMED);
        FileId slave = files.uploadSlave(id, "_s", utf8("small"), "jpg");
        Node source = cluster.sourceOf(id);
        cluster.awaitReplicated();
        Instant passedOn = files.info(slave).modified().plusSeconds(3);
        await().until(() -> files.storages(id.group()).stream()
                .noneMatch(storage -> storage.lastHeartbeat().isBefore(passedOn)));
        source.kill();
        cluster.awaitActive();

        try (FastDfsClient newcomer = cluster.client().build()) {
            for (FastDfsClient client : List.of(files, newcomer)) {
                assertThat(client.download(slave)).asString().isEqualTo("small");
                assertThat(client.metadata(id)).isEqualTo(NAMED.metadata());
            }
            newcomer.delete(slave);
            files.delete(id);
        }

        cluster.heal();
        cluster.awaitReplicated();
        assertThat(cluster.storages()).allSatisfy(storage -> {
            assertThat(storage.fileIds()).isEmpty();
            assertThat(storage.metadata(id)).isEmpty();
        });
    }

    @Test
    void filesThatAreDeletedInTheLastSecondOfTheirStorageLeaveTheReplicas() {
        start(3);
        List<FileId> ids = Stream.generate(() -> files.upload(Content.of(utf8("image")), NAMED))
                .limit(12)
                .toList();
        Node source = cluster.sourceOf(ids.get(0));
        cluster.awaitReplicated();
        cluster.lag();

        List<FileId> deleted =
                ids.stream().filter(id -> cluster.sourceOf(id).equals(source)).toList();
        deleted.forEach(files::delete);
        source.kill();

        List<Node> replicas = new ArrayList<>(cluster.storages());
        replicas.remove(source);
        await().ignoreExceptions()
                .untilAsserted(() -> replicas.forEach(replica -> ids.forEach(id -> {
                    assertThat(replica.content(id).isEmpty()).isEqualTo(deleted.contains(id));
                    assertThat(replica.metadata(id).isEmpty()).isEqualTo(deleted.contains(id));
                })));
        // The deletes that the storage had logged now find nothing, which must not hold up what follows them.
        cluster.heal();
        Stream.generate(() -> files.upload(utf8("later"), "bin")).limit(6).forEach(unused -> {});
        cluster.awaitReplicated();
        assertThat(replicas).allSatisfy(replica -> assertThat(replica.fileIds()).hasSize(18 - deleted.size()));
    }

    @Test
    void theFilesOfARetiredStorageDoNotNeedEveryOther() {
        start(3);
        FileId id = files.upload(Content.of(utf8("image")), NAMED);
        FileId slave = files.uploadSlave(id, "_s", utf8("small"), "jpg");
        cluster.awaitReplicated();
        cluster.sourceOf(id).remove();

        for (Node other : cluster.storages()) {
            other.kill();
            cluster.awaitActive();
            try (FastDfsClient client = cluster.client().build()) {
                assertThat(client.download(slave)).asString().isEqualTo("small");
                assertThat(client.metadata(id)).isEqualTo(NAMED.metadata());
            }
            cluster.heal();
        }
    }

    @Test
    void aNewClientWorksAtOnceAfterAllRestartedAndTheStorageMoved() {
        start(1);
        FileId id = files.upload(Content.of(utf8("image")), NAMED);
        FileId slave = files.uploadSlave(id, "_s", utf8("small"), "jpg");
        cluster.storages().get(0).stop();
        cluster.trackers().get(0).restart();
        cluster.storages().get(0).changeAddress();
        cluster.awaitActive();

        try (FastDfsClient newcomer = cluster.client().build()) {
            assertThat(newcomer.download(slave)).asString().isEqualTo("small");
            newcomer.mergeMetadata(id, Map.of("k", "v"));
            assertThat(newcomer.metadata(id)).containsOnlyKeys("name", "k");
            assertThat(files.metadata(id)).containsOnlyKeys("name", "k");
            newcomer.delete(slave);
            newcomer.delete(id);
            assertThat(newcomer.exists(id)).isFalse();
        }
    }

    @Test
    void aFileThatOnlyItsSourceHasLostExistsAndCanBeDeleted() throws IOException {
        start(3);
        FileId id = files.upload(utf8("image"), "jpg");
        cluster.awaitReplicated();
        Files.delete(cluster.sourceOf(id).copies().fileOf(id.toString()));

        assertThat(files.exists(id)).isTrue();
        files.delete(id);

        cluster.awaitReplicated();
        assertThat(cluster.storages()).allMatch(storage -> storage.fileIds().isEmpty());
    }

    @Test
    void aSlaveThatChangedOnItsSourceIsOutvoted() throws IOException {
        start(3);
        FileId slave = files.uploadSlave(files.upload(utf8("image"), "jpg"), "_s", utf8("small"), "jpg");
        cluster.awaitReplicated();
        Node source = cluster.sourceOf(slave);
        Files.writeString(source.copies().fileOf(slave.toString()), "smalL");

        assertThat(files.checkReplicas(slave))
                .hasSize(3)
                .allSatisfy(replica -> assertThat(replica.state())
                        .isEqualTo(
                                replica.address().toString().equals(source.address()) ? State.DAMAGED : State.WHOLE));
    }

    @Test
    void noCallFailsWhileTheOnlyTrackerIsAway() {
        start(3);
        FileId before = files.upload(Content.of(utf8("image")), NAMED);
        Node tracker = cluster.trackers().get(0);

        tracker.kill();
        useEveryCall(files, before);
        tracker.restart();
        try (FastDfsClient newcomer = cluster.client().build()) {
            useEveryCall(newcomer, before);
        }
        useEveryCall(files, before);
    }

    @Test
    void callsWaitForTheOnlyStorageToRestart() throws Exception {
        start(1);
        files.reconfigure(PoolSettings.builder().maxWait(Duration.ofMinutes(1)).build());
        FileId id = files.upload(Content.of(utf8("image")), NAMED);
        FileId log = files.uploadAppender(utf8("a"), "log");
        FileId unwanted = files.upload(utf8("x"), "");
        List<Runnable> calls = List.of(
                () -> files.upload(utf8("x"), ""),
                () -> assertThat(files.download(id)).asString().isEqualTo("image"),
                () -> assertThat(files.metadata(id)).isEqualTo(NAMED.metadata()),
                () -> files.append(log, utf8("b")),
                () -> files.uploadSlave(id, "_s", utf8("small"), "jpg"),
                () -> files.delete(unwanted));
        cluster.storages().get(0).kill();
        cluster.awaitActive();

        inParallel(calls.size() + 1, thread -> {
            if (thread < calls.size()) {
                calls.get(thread).run();
            } else {
                await().atMost(Duration.ofMinutes(1)).until(() -> Support.waiters(files) == calls.size());
                cluster.heal();
            }
        });

        assertThat(files.download(log)).asString().isEqualTo("ab");
    }

    private static void useEveryCall(FastDfsClient client, FileId old) {
        assertThat(client.metadata(old)).isEqualTo(NAMED.metadata());
        for (int i = 0; i < 3; i++) {
            FileId id = client.upload(Content.of(utf8("new")), NAMED);
            assertThat(client.download(client.uploadSlave(id, "_s", utf8("s"), "jpg")))
                    .asString()
                    .isEqualTo("s");
            assertThat(client.download(id)).asString().isEqualTo("new");
            client.setMetadata(id, Map.of());
            client.delete(id);
            assertThat(client.exists(id)).isFalse();
        }
    }

    private void start(int storages) {
        cluster = TestCluster.fresh(variant, 1, storages);
        files = cluster.client().build();
    }
}
