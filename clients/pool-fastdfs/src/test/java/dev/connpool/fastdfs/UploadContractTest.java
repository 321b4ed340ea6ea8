package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.LARGE;
import static dev.connpool.fastdfs.Support.failingAfter;
import static dev.connpool.fastdfs.Support.inParallel;
import static dev.connpool.fastdfs.Support.random;
import static dev.connpool.fastdfs.Support.stream;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.PoolSettings;
import dev.connpool.fastdfs.FastDfsException.BadRequest;
import dev.connpool.fastdfs.FastDfsException.NotFound;
import dev.connpool.fastdfs.TestCluster.Variant;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class UploadContractTest extends Contract {
    @Test
    void storesBytesPathsAndStreamsOfEverySize() throws IOException {
        for (int size : new int[] {0, 1, 16 * 1024 - 25, 16 * 1024, 256 * 1024, 256 * 1024 + 1, LARGE}) {
            byte[] bytes = random(size);
            Path file = Files.write(folder.resolve("photo.jpeg"), bytes);
            for (FileId id : List.of(
                    files.upload(bytes, "jpeg"), files.upload(file), files.upload(stream(bytes), size, ".jpeg"))) {
                assertThat(id.extension()).isEqualTo("jpeg");
                assertThat(id.kind()).isEqualTo(FileId.Kind.ORDINARY);
                assertThat(files.download(FileId.parse(id.toString()))).isEqualTo(bytes);
            }
        }
    }

    @Test
    void storesAStreamOfUnknownLength() {
        UploadOptions options = UploadOptions.defaults().withExtension("log").withMetadata(Map.of("k", "v"));
        for (int size : new int[] {0, 100, 1024 * 1024, 2 * LARGE}) {
            AtomicLong sent = new AtomicLong();
            FileId id = files.upload(
                    Content.of(stream(random(size))).withProgress((done, total) -> sent.set(done)), options);

            assertThat(files.download(id)).isEqualTo(random(size));
            assertThat(files.metadata(id)).isEqualTo(Map.of("k", "v"));
            assertThat(id.extension()).isEqualTo("log");
            assertThat(id.kind()).isEqualTo(FileId.Kind.ORDINARY);
            assertThat(sent).hasValue(size);
        }
    }

    @Test
    void opensAndClosesTheStreamOfAnOpener() {
        AtomicLong closed = new AtomicLong();
        Content content = Content.of(
                () -> new ByteArrayInputStream(random(LARGE)) {
                    @Override
                    public void close() {
                        closed.incrementAndGet();
                    }
                },
                LARGE);

        for (int uploads = 1; uploads <= 2; uploads++) {
            assertThat(files.download(files.upload(content, UploadOptions.defaults())))
                    .isEqualTo(random(LARGE));
            assertThat(closed).hasValue(uploads);
        }
    }

    @Test
    void storesASlaveWithARequestWhereTheStoragesBufferEnds() {
        FileId master = files.upload(random(9), "jpg");
        byte[] bytes = random(LARGE);
        int end = 256 * 1024 - 48 - master.path().length();
        ByteBuffer.wrap(bytes).putLong(end, 0).put(end + 8, (byte) 111);
        long before = cluster.fileCount();

        FileId slave = files.uploadSlave(master, "_large", bytes, "bin");

        assertThat(slave).isEqualTo(master.slave("_large", "bin"));
        assertThat(files.download(slave)).isEqualTo(bytes);
        assertThat(cluster.fileCount()).isEqualTo(before + 1);
    }

    @Test
    void aModifyPastTheEndIsABadRequestAtAnySize() {
        FileId id = files.uploadAppender(random(10), "log");

        assertThatThrownBy(() -> files.modify(id, 100, Content.of(new byte[5 << 20])))
                .isInstanceOf(BadRequest.class)
                .hasMessageContaining("past the end");
    }

    @Test
    void aStreamThatThrowsFailsAloneAndLeavesNothing() {
        long before = cluster.fileCount();
        for (Content content : List.of(
                Content.of(failingAfter(10), 1000),
                Content.of(failingAfter(LARGE / 2), LARGE),
                Content.of(failingAfter(LARGE)))) {
            assertThatThrownBy(() -> files.upload(content, UploadOptions.defaults()))
                    .isExactlyInstanceOf(FastDfsException.class)
                    .hasRootCauseMessage("the disk is on fire");

            FileId next = files.upload(random(1000), "bin");
            assertThat(files.download(next)).isEqualTo(random(1000));
            files.delete(next);
        }
        awaitFileCount(before);
    }

    @Test
    void aStreamOfAnotherSizeThanDeclaredLeavesNothing() {
        long before = cluster.fileCount();
        // The third size makes the request end exactly where the buffer does.
        for (int declared : new int[] {0, 1000, 512 * 1024 - 25, LARGE}) {
            for (int actual : new int[] {Math.abs(declared - 1), declared + 1}) {
                assertThatThrownBy(() -> files.upload(stream(random(actual)), declared, "bin"))
                        .isInstanceOf(BadRequest.class)
                        .hasMessageContaining("declared as " + declared + " bytes");
            }
        }
        awaitFileCount(before);
    }

    /** FastDFS 6.16 hangs up first, and removes the partial file a moment later. */
    private void awaitFileCount(long expected) {
        await().ignoreException(UncheckedIOException.class)
                .untilAsserted(() -> assertThat(cluster.fileCount()).isEqualTo(expected));
    }

    @Test
    void keepsAPathsExtensionOnlyIfItFitsWhole() throws IOException {
        assertThat(files.upload(Files.write(folder.resolve("app.properties"), random(5)))
                        .extension())
                .isEmpty();
        assertThat(files.upload(Files.write(folder.resolve("a.b c"), random(5))).extension())
                .isEmpty();
        assertThat(files.upload(random(5), "tar.gz").extension()).isEqualTo("tar.gz");
        assertThat(files.upload(random(5), null).extension()).isEmpty();
        for (String bad : List.of("properties", "图片", "a/b", "a b", "..")) {
            assertThatThrownBy(() -> files.upload(random(5), bad))
                    .isInstanceOf(BadRequest.class)
                    .hasMessageContaining("0 to 6 of A-Z a-z 0-9");
        }
    }

    @Test
    void aMissingLocalFileIsNamed() {
        assertThatThrownBy(() -> files.upload(folder.resolve("absent.txt")))
                .isExactlyInstanceOf(FastDfsException.class)
                .hasMessageContaining("absent.txt");
    }

    @Test
    void storesInANamedGroup() {
        Content content = Content.of(random(5));
        assertThat(files.upload(content, UploadOptions.defaults().withGroup("group1"))
                        .group())
                .isEqualTo("group1");
        assertThatThrownBy(() -> files.upload(content, UploadOptions.defaults().withGroup("other")))
                .isInstanceOf(BadRequest.class)
                .hasMessageContaining("no group other");
    }

    @Test
    void reportsProgressBothWays() {
        List<Long> up = new ArrayList<>();
        List<Long> down = new ArrayList<>();
        FileId id = files.upload(Content.of(random(LARGE)).withProgress(recording(up)), UploadOptions.defaults());
        files.download(id, DownloadOptions.defaults().withProgress(recording(down)));

        assertThat(up).isSorted().hasSizeGreaterThan(2).endsWith((long) LARGE);
        assertThat(down).isSorted().hasSizeGreaterThan(2).endsWith((long) LARGE);
    }

    @Test
    void storesSlavesUnderPredictableIds() {
        FileId master = files.upload(random(100), "jpeg");
        FileId slave = files.uploadSlave(master, "_150x150", random(50), "png");

        assertThat(slave).isEqualTo(master.slave("_150x150", "png"));
        assertThat(slave.kind()).isEqualTo(FileId.Kind.SLAVE);
        assertThat(files.download(slave)).isEqualTo(random(50));
        assertThat(files.download(slave, 40, 100)).isEqualTo(Arrays.copyOfRange(random(50), 40, 50));
        assertThat(files.info(slave).size()).isEqualTo(50);
        assertThatThrownBy(() -> files.uploadSlave(master, "_150x150", random(9), "png"))
                .isInstanceOf(BadRequest.class)
                .hasMessageContaining("already exists");
        assertThatThrownBy(() -> files.uploadSlave(missingFile(), "_150x150", random(9), "png"))
                .isInstanceOf(NotFound.class);
        assertThatThrownBy(() -> files.uploadSlave(master, "x".repeat(17), random(9), "png"))
                .isInstanceOf(BadRequest.class);
    }

    @Test
    void aSlaveWhoseNameIsNoLongerThanItsMastersNeverReadsAsTheMaster() {
        FileId master = files.upload(random(100), "jpeg");
        if (variant == Variant.REAL_TRUNK) {
            assertThatThrownBy(() -> files.uploadSlave(master, "_", random(7), "png"))
                    .isInstanceOf(BadRequest.class);
        } else {
            assertThat(files.download(files.uploadSlave(master, "_", random(7), "png")))
                    .isEqualTo(random(7));
        }
    }

    @Test
    void uploadsWithMetadataNeedOneConnectionEach() throws Exception {
        PoolSettings four = PoolSettings.builder()
                .maxActive(4)
                .maxWait(Duration.ofSeconds(30))
                .build();
        try (FastDfsClient small = cluster.client().pool(four).build()) {
            inParallel(8, thread -> {
                for (int i = 0; i < 4; i++) {
                    Map<String, String> metadata = Map.of("owner", thread + "/" + i);
                    FileId id = small.upload(
                            Content.of(random(500)), UploadOptions.defaults().withMetadata(metadata));
                    assertThat(small.metadata(id)).isEqualTo(metadata);
                }
            });
        }
    }

    @Test
    void oneClientServesThirtyTwoThreads() throws Exception {
        inParallel(32, thread -> {
            for (int i = 0; i < 10; i++) {
                byte[] bytes = random(100 + 997 * i, thread);
                assertThat(files.download(files.upload(bytes, "bin"))).isEqualTo(bytes);
            }
        });
    }

    private static ProgressListener recording(List<Long> counts) {
        return (done, total) -> {
            assertThat(total).isEqualTo(LARGE);
            counts.add(done);
        };
    }
}
