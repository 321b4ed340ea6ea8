package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.LARGE;
import static dev.connpool.fastdfs.Support.random;
import static dev.connpool.fastdfs.Support.waiters;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.CallObserver;
import dev.connpool.core.HeldLease;
import dev.connpool.fastdfs.FastDfsException.NotFound;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.EmbeddedStorage;
import dev.connpool.test.FastDfsCommand;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BalancingTest extends WithStoppedTime {
    private static final byte[] SMALL = random(100);

    @Test
    void onePopularFileIsReadFromEveryReplica() {
        start(3);
        FastDfsClient files = client();
        FileId id = settled(files, SMALL);

        long listings = server.tracker().requests(FastDfsCommand.LIST_STORAGES);
        read(files, id, 30);

        assertThat(downloads()).containsExactly(10L, 10L, 10L);
        assertThat(server.tracker().requests(FastDfsCommand.LIST_STORAGES)).isEqualTo(listings);
    }

    @ParameterizedTest
    @CsvSource({"65536, 30", "65537, 10"})
    void onlySmallFilesInQuickSuccessionStayWithOneReplica(int size, long most) {
        start(3);
        CallObserver.Call latency = new CallObserver.Call() {
            @Override
            public void server(String server) {
                time.advance(Duration.ofNanos(50_000));
            }
        };
        FastDfsClient files =
                closing(builder().observer((client, operation) -> latency).build());
        FileId id = settled(files, random(size));
        time.advance(Duration.ofMillis(1));

        for (int i = 0; i < 30; i++) {
            files.download(id);
        }

        assertThat(Collections.max(downloads())).isEqualTo(most);
    }

    @Test
    void aBusyReplicaIsPassedOver() {
        start(3);
        FastDfsClient files = client();
        FileId id = settled(files, random(LARGE));
        closing(files.open(id));
        closing(files.open(id));

        for (int i = 0; i < 5; i++) {
            files.download(id, 0, 10);
        }

        assertThat(downloads()).containsExactlyInAnyOrder(1L, 1L, 5L);
    }

    @Test
    void aReplicaThatAnswersSlowlyIsPassedOver() {
        EmbeddedStorage slow = start(2).storage();
        CallObserver.Call latency = new CallObserver.Call() {
            @Override
            public void server(String server) {
                time.advance(Duration.ofNanos(server.equals(slow.address()) ? 5_000_000 : 100_000));
            }
        };
        FastDfsClient files =
                closing(builder().observer((client, operation) -> latency).build());
        FileId id = settled(files, SMALL);
        read(files, id, 14);

        long before = downloads(slow);

        read(files, id, 20);

        assertThat(downloads(slow)).isEqualTo(before);
    }

    @Test
    void onlyReplicasThatHaveTheFileAreRead() {
        EmbeddedStorage behind = start(3).storages().get(2);
        behind.pauseReplication();
        FastDfsClient files = client();
        FileId id = settled(files, SMALL);

        read(files, id, 20);

        assertThat(downloads()).containsExactly(10L, 10L, 0L);
    }

    @Test
    void aTrackerThatPrefersTheSourceIsObeyed() {
        start(3).tracker().setSourceFirst(true);
        FastDfsClient files = client();
        FileId id = settled(files, SMALL);
        EmbeddedStorage source = server.sourceOf(id.toString());

        read(files, id, 30);
        assertThat(downloads(source)).isEqualTo(30);
        assertThat(downloads()).containsExactlyInAnyOrder(30L, 0L, 0L);

        source.stop();
        read(files, id, 10);
    }

    @Test
    void aReadLeavesASilentReplicaAfterConnectTimeout() throws Exception {
        EmbeddedStorage frozen = start(3).storage();
        FastDfsClient files = client();
        FileId id = settled(files, SMALL);
        Future<byte[]> held = holdARead(frozen, files, id);

        time.advance(Duration.ofSeconds(3));

        assertThat(held.get()).isEqualTo(SMALL);
        long before = downloads(frozen);
        read(files, id, 30);
        assertThat(downloads(frozen)).isEqualTo(before);
        frozen.thaw();
        until(() -> {
            time.advance(Duration.ofMillis(100));
            read(files, id, 30);
            return downloads(frozen) >= before + 10;
        });
    }

    @Test
    void aStreamThatWaitsForItsReaderIsToldFromACallThatWaitsForItsServer() throws Exception {
        EmbeddedStorage storage = start(1).storage();
        FastDfsClient files = client();
        FileId id = files.upload(random(LARGE), "bin");
        closing(files.open(id)).read();
        storage.freeze();

        Future<?> held = holdOne(() -> files.info(id), () -> storage.requests(FastDfsCommand.FILE_INFO));

        assertThat(files.holders())
                .extracting(HeldLease::activity)
                .satisfiesExactlyInAnyOrder(
                        stream -> assertThat(stream).startsWith("idle"),
                        call -> assertThat(call).contains("info"));
        storage.thaw();
        held.get();
    }

    @Test
    void knownReplicasDoNotServeAFileThatThisClientDeleted() {
        start(3);
        FastDfsClient files = client();
        FileId id = settled(files, SMALL);
        read(files, id, 3);
        server.pauseReplication();

        files.delete(id);

        assertThatThrownBy(() -> files.download(id)).isInstanceOf(NotFound.class);
    }

    @Test
    void anUploadMovesOnFromAnExhaustedPool() {
        start(3);
        FastDfsClient files = client();
        FileId appender = files.uploadAppender(random(LARGE), "log");
        exhaust(files, appender);

        for (int i = 0; i < 9; i++) {
            assertThat(server.sourceOf(files.upload(SMALL, "bin").toString()))
                    .isNotSameAs(server.sourceOf(appender.toString()));
        }
    }

    @Test
    void anUploadMovesOnToAnotherGroupOnlyIfItNamesNone() throws Exception {
        server = closing(EmbeddedFastDfs.builder().group("group2", 1).start());
        FastDfsClient files = client();
        UploadOptions inFirst = UploadOptions.defaults().withGroup("group1");
        List<InputStream> streams = exhaust(files, files.uploadAppender(Content.of(random(LARGE)), inFirst));

        for (int i = 0; i < 4; i++) {
            assertThat(files.upload(SMALL, "bin").group()).isEqualTo("group2");
        }

        Future<FileId> waiting = inBackground(() -> files.upload(Content.of(SMALL), inFirst));
        until(() -> waiters(files) == 1);
        streams.get(0).close();
        assertThat(waiting.get().group()).isEqualTo("group1");
    }

    @Test
    void callsThatFindEveryPoolExhaustedTakeTheFirstFreeConnection() throws Exception {
        start(2);
        FastDfsClient files = client();
        FileId first = files.uploadAppender(random(LARGE), "log");
        FileId second = files.uploadAppender(random(LARGE), "log");
        FileId id = settled(files, SMALL);
        exhaust(files, first);
        List<InputStream> streams = exhaust(files, second);

        List<Future<?>> calls = List.of(
                inBackground(() -> files.upload(SMALL, "bin")),
                inBackground(() -> files.upload(SMALL, "bin")),
                inBackground(() -> files.download(id)));
        until(() -> waiters(files) == 2 * calls.size());
        time.advance(Duration.ofSeconds(1));
        streams.get(0).close();

        for (Future<?> call : calls) {
            call.get();
        }
        assertThat(waiters(files)).isZero();
        assertThat(Support.busy(files)).isEqualTo(2 * POOL_SIZE - 1);
        assertThat(files.pools()).allMatch(pool -> pool.stats().timeouts() == 0);
    }

    @Test
    void aSoundReplicaIsNotBlamedForTheBytesOfOneThatDied() throws Exception {
        start(2).tracker().setSourceFirst(true);
        FastDfsClient files = client();
        // Far more than the socket buffers hold, so that the rest must come from the replica.
        byte[] bytes = random(32 << 20);
        FileId id = files.upload(bytes, "bin");
        EmbeddedStorage source = server.sourceOf(id.toString());
        Files.write(source.fileOf(id.toString()), new byte[100], StandardOpenOption.WRITE);

        byte[] read = files.download(id, DownloadOptions.defaults().withProgress((done, total) -> source.stop()));

        assertThat(read).isEqualTo(bytes);
        assertThat(downloads(source)).isEqualTo(1);
    }

    @Test
    void trackersTakeTurnsAndABusyOneIsPassedOver() throws Exception {
        server = closing(EmbeddedFastDfs.builder().trackers(2).start());
        FastDfsClient files = client();
        long before = groupLists(0);
        for (int i = 0; i < 10; i++) {
            files.groups();
        }
        assertThat(groupLists(0)).isEqualTo(before + 5);

        server.tracker(0).freeze();
        Future<?> held = holdOne(files::groups, () -> groupLists(0));
        for (int i = 0; i < 10; i++) {
            files.groups();
        }
        assertThat(groupLists(0)).isEqualTo(before + 6);
        server.tracker(0).thaw();
        held.get();
    }

    private long groupLists(int tracker) {
        return server.tracker(tracker).requests(FastDfsCommand.LIST_GROUPS);
    }

    /** Freezes the storage, and reads until one read is waiting for it. */
    private static Future<byte[]> holdARead(EmbeddedStorage storage, FastDfsClient files, FileId id) {
        storage.freeze();
        return holdOne(() -> files.download(id), () -> downloads(storage));
    }

    private static <T> Future<T> holdOne(Callable<T> call, LongSupplier requestsToFrozen) {
        long before = requestsToFrozen.getAsLong();
        while (true) {
            Future<T> result = inBackground(call);
            until(() -> result.isDone() || requestsToFrozen.getAsLong() > before);
            if (!result.isDone()) {
                return result;
            }
        }
    }

    /** An appender file is read only from its source, so these streams hold all of that storage's connections. */
    private List<InputStream> exhaust(FastDfsClient files, FileId appender) {
        List<InputStream> streams = new ArrayList<>();
        for (int i = 0; i < POOL_SIZE; i++) {
            streams.add(closing(files.open(appender)));
        }
        return streams;
    }

    /** With pauses, in which a storage goes back to sleep. */
    private void read(FastDfsClient files, FileId id, int times) {
        for (int i = 0; i < times; i++) {
            time.advance(Duration.ofMillis(1));
            assertThat(files.download(id)).isEqualTo(SMALL);
        }
    }
}
