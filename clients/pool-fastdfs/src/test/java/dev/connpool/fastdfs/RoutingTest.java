package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.LARGE;
import static dev.connpool.fastdfs.Support.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.CallObserver;
import dev.connpool.core.Scheduler;
import dev.connpool.fastdfs.FastDfsException.NoSpace;
import dev.connpool.fastdfs.FastDfsException.Unavailable;
import dev.connpool.test.EmbeddedStorage;
import dev.connpool.test.FastDfsCommand;
import dev.connpool.test.FaultProxy;
import dev.connpool.test.FaultProxy.Direction;
import dev.connpool.test.FaultProxy.Fault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RoutingTest extends WithEmbedded {
    @Override
    FastDfsClientBuilder builder() {
        return super.builder().pool(BRIEF_WAIT);
    }

    @Test
    void readsReuseARouteAndUploadsDoNot() {
        start(1);
        FastDfsClient files = client();
        List<FileId> ids = IntStream.range(0, 200)
                .mapToObj(i -> files.upload(random(10), ""))
                .toList();
        ids.forEach(files::download);

        assertThat(server.tracker().requests(FastDfsCommand.QUERY_STORE)).isGreaterThanOrEqualTo(200);
        assertThat(server.tracker().requests(FastDfsCommand.LIST_STORAGES)).isLessThan(50);
    }

    @Test
    void uploadsFollowTheTrackersBalancingAndItsReadOnlyMarks() {
        start(3);
        FastDfsClient files = client();
        Map<EmbeddedStorage, Long> shares = IntStream.range(0, 300)
                .mapToObj(i -> server.sourceOf(files.upload(random(10), "").toString()))
                .collect(Collectors.groupingBy(storage -> storage, Collectors.counting()));
        assertThat(shares.values()).hasSize(3).allMatch(share -> share > 70);

        server.storages().subList(1, 3).forEach(storage -> storage.setReadOnly(true));
        await().during(Duration.ofMillis(400))
                .pollInterval(Duration.ofMillis(5))
                .until(() ->
                        server.sourceOf(files.upload(random(10), "").toString()).equals(server.storage()));
    }

    @Test
    void uploadsInBurstsAreSpreadEvenly() {
        start(3);
        StoppedScheduler time = new StoppedScheduler(closing(Scheduler.shared()));
        FastDfsClient files = closing(builder().scheduler(time).build());
        List<EmbeddedStorage> sources = new ArrayList<>();
        for (int burst : new int[] {2, 2, 2, 2, 2, 2, 11, 1}) {
            for (int i = 0; i < burst; i++) {
                sources.add(server.sourceOf(files.upload(random(10), "").toString()));
            }
            // The pause is the input: it lets the unused decisions go stale.
            time.advance(Duration.ofMinutes(1));
        }

        assertThat(sources.stream()
                        .collect(Collectors.groupingBy(storage -> storage, Collectors.counting()))
                        .values())
                .containsExactly(8L, 8L, 8L);
    }

    @Test
    void aMissOnAReplicaAsksTheSource() {
        start(3).pauseReplication();
        FastDfsClient files = client();
        FileId id = files.upload(random(10), "bin");
        EmbeddedStorage source = server.sourceOf(id.toString());
        source.setReadOnly(true);

        for (int i = 0; i < 4; i++) {
            assertThat(client().download(id)).isEqualTo(random(10));
        }
        assertThat(files.exists(id)).isTrue();
    }

    @Test
    void aFileThatOnlyADeadSourceHasIsUnavailableAndNotMissing() {
        start(3).pauseReplication();
        FastDfsClient files = client();
        FileId id = files.upload(random(10), "bin");
        EmbeddedStorage source = server.sourceOf(id.toString());
        source.stop();

        assertThatThrownBy(() -> files.download(id))
                .isInstanceOf(Unavailable.class)
                .hasMessageContaining(source.address());
        assertThatThrownBy(() -> files.exists(id)).isInstanceOf(Unavailable.class);
        assertThatThrownBy(() -> files.delete(id)).isInstanceOf(Unavailable.class);

        source.start();
        await().ignoreException(Unavailable.class).until(() -> files.exists(id));
    }

    @Test
    void aFrozenStorageIsAvoidedOnceItHasKeptACallWaiting() {
        EmbeddedStorage frozen = start(2).storage();
        List<String> tried = new ArrayList<>();
        FastDfsClient files = closing(builder()
                .networkTimeout(Duration.ofMillis(700))
                .observer((pool, operation) -> new CallObserver.Call() {
                    @Override
                    public void server(String server) {
                        tried.add(server);
                    }
                })
                .build());
        frozen.freeze();

        for (int i = 0; i < 20; i++) {
            files.upload(random(10), "");
        }
        assertThat(tried).containsOnlyOnce(frozen.address());
        frozen.thaw();
    }

    @Test
    void aCorruptCopyIsPassedOverForAGoodOne() {
        FaultProxy faulty = closing(start(2).storage().behindProxy());
        FastDfsClient files = client();
        FileId id = settled(files, random(LARGE));
        faulty.after(Direction.TO_CLIENT, LARGE / 2, Fault.CORRUPT);

        for (int i = 0; i < 2; i++) {
            assertThat(files.download(id)).isEqualTo(random(LARGE));
        }
        assertThat(downloads()).isGreaterThan(2);
    }

    @Test
    void aFullStorageIsPassedOverAndAFullClusterSaysSo() {
        start(2);
        FastDfsClient files = client();
        server.storages().forEach(storage -> storage.failNext(FastDfsCommand.UPLOAD, 28));
        assertThatThrownBy(() -> files.upload(random(10), "")).isInstanceOf(NoSpace.class);

        server.storage().failNext(FastDfsCommand.UPLOAD, 28);
        files.upload(random(10), "");
        files.upload(random(10), "");
        assertThat(server.fileIds()).hasSize(2);

        server.storages().forEach(storage -> storage.setFull(true));
        assertThatThrownBy(() -> files.upload(random(10), ""))
                .isInstanceOf(NoSpace.class)
                .hasMessageContaining("reserved_storage_space");
    }

    @Test
    void aStorageThatHasNotJoinedYetIsNotTakenToBeFull() {
        EmbeddedStorage storage = start(1).storage();
        FileId master = client().upload(random(10), "bin");
        server.tracker().restart();
        FastDfsClient files = client();
        storage.failNext(FastDfsCommand.UPLOAD, 28);
        storage.failNext(FastDfsCommand.UPLOAD_SLAVE, 28);

        files.upload(random(10), "bin");
        files.uploadSlave(master, "_s", random(10), "bin");

        assertThat(server.fileIds()).hasSize(3);
    }

    @Test
    void anUnreachableAddressNamesTheTrackerAndIsMendedByTheAddressMap() {
        EmbeddedStorage storage = start(1).storage();
        FaultProxy gone = closing(storage.behindProxy());
        gone.close();

        assertThatThrownBy(() -> client().upload(random(10), ""))
                .isInstanceOf(Unavailable.class)
                .hasMessageContainingAll(
                        gone.address(), "tracker " + server.tracker().address() + " supplied", "address-map");

        FastDfsClient mapped = closing(
                builder().addressMap(Map.of(gone.address(), storage.address())).build());
        assertThat(mapped.download(mapped.upload(random(10), ""))).isEqualTo(random(10));
    }

    @Test
    void theAddressInAFileNameIsNeverDialled() {
        start(1);
        FastDfsClient files = client();
        // This name says that its source is 127.0.0.2.
        FileId forged = FileId.parse("group1/M00/00/00/fwAAAmVd7l2AcQd1AAAABTYQpoY123.jpg");

        assertThat(files.exists(forged)).isFalse();
        assertThat(files.pools()).hasSize(2);
    }

    private long downloads() {
        return server.storages().stream()
                .mapToLong(storage -> storage.requests(FastDfsCommand.DOWNLOAD))
                .sum();
    }
}
