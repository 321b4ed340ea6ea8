package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.random;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.fastdfs.FastDfsException.Corrupt;
import dev.connpool.fastdfs.FastDfsException.NotFound;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.EmbeddedStorage;
import dev.connpool.test.FastDfsCommand;
import dev.connpool.test.FaultProxy;
import dev.connpool.test.FaultProxy.Direction;
import dev.connpool.test.FaultProxy.Fault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ParallelDownloadTest extends WithStoppedTime {
    private static final byte[] CONTENT = random((12 << 20) + 1);

    @TempDir
    Path folder;

    private Path target;
    private FastDfsClient files;
    private FileId id;

    @BeforeEach
    void oldTarget() throws IOException {
        target = Files.writeString(folder.resolve("target"), "old");
    }

    @Test
    void everyReplicaServesARange() throws IOException {
        start(3);
        upload();
        List<Long> progress = new ArrayList<>();
        Thread caller = Thread.currentThread();

        long length = files.download(id, target, DownloadOptions.defaults().withProgress((done, total) -> {
            assertThat(Thread.currentThread()).isSameAs(caller);
            assertThat(target).hasContent("old");
            progress.add(done);
        }));

        assertThat(length).isEqualTo(CONTENT.length);
        assertWhole();
        assertThat(downloads()).containsExactly(1L, 1L, 1L);
        assertThat(progress).isSorted().doesNotHaveDuplicates().endsWith(length);
        assertThat(Support.closedConnections(files)).isZero();
    }

    @Test
    void aTrackerThatPrefersTheSourceIsObeyed() throws IOException {
        start(3).tracker().setSourceFirst(true);
        upload();

        files.download(id, target);

        assertWhole();
        assertThat(downloads(server.sourceOf(id.toString()))).isEqualTo(1);
        assertThat(downloads()).containsExactlyInAnyOrder(1L, 0L, 0L);
    }

    @Test
    void aRangeComesFromOneStorage() throws IOException {
        start(3);
        upload();

        files.download(id, target, DownloadOptions.defaults().withRange(1, Long.MAX_VALUE));

        assertThat(Files.readAllBytes(target)).isEqualTo(Arrays.copyOfRange(CONTENT, 1, CONTENT.length));
        assertThat(downloads()).containsExactlyInAnyOrder(1L, 0L, 0L);
    }

    @Test
    void aCutRangeCarriesOnWhereItStopped() throws IOException {
        FaultProxy proxy = closing(start(3).storage().behindProxy());
        upload();
        proxy.after(Direction.TO_CLIENT, 1 << 20, Fault.RESET);

        files.download(id, target);

        assertWhole();
        assertThat(downloads()).containsExactly(2L, 1L, 1L);
    }

    @Test
    void theRangeOfAReplicaThatLacksTheFileGoesToAnother() throws IOException {
        start(3);
        upload();
        server.storage().failNext(FastDfsCommand.DOWNLOAD, 2);

        files.download(id, target);

        assertWhole();
        assertThat(downloads()).containsExactlyInAnyOrder(1L, 1L, 2L);
    }

    @Test
    void theRangeOfAFrozenReplicaGoesToAnother() throws Exception {
        start(3);
        upload();
        server.storage().freeze();

        Future<Long> download = inBackground(() -> files.download(id, target));
        until(() -> downloads(server.storage()) == 1
                && Support.busy(files) == 1
                && !downloads().contains(0L));
        time.advance(Duration.ofMillis(200));
        download.get();

        assertWhole();
        server.storage().thaw();
    }

    @Test
    void aCorruptRangeIsNeverKept() throws IOException {
        start(3);
        upload();
        Files.write(server.storage().fileOf(id.toString()), new byte[CONTENT.length]);

        files.download(id, target);

        assertWhole();
    }

    @Test
    void withNoWholeCopyTheTargetStaysAsItWas() throws IOException {
        start(3);
        upload();
        for (EmbeddedStorage storage : server.storages()) {
            Files.write(storage.fileOf(id.toString()), new byte[CONTENT.length]);
        }

        assertThatThrownBy(() -> files.download(id, target)).isInstanceOf(Corrupt.class);
        assertUntouched();
    }

    @Test
    void copiesThatAreLongerThanTheirNameAreCorrupt() throws IOException {
        start(3);
        upload();
        for (EmbeddedStorage storage : server.storages()) {
            Files.write(storage.fileOf(id.toString()), new byte[1], APPEND);
        }

        assertThatThrownBy(() -> files.download(id, target)).isInstanceOf(Corrupt.class);
        assertUntouched();
    }

    @Test
    void aDeletedFileIsNotFound() {
        start(3);
        upload();
        client().delete(id);

        assertThatThrownBy(() -> files.download(id, target)).isInstanceOf(NotFound.class);
        assertUntouched();
    }

    @Test
    void aNameWithoutACrcStillDownloads() throws IOException {
        server = closing(
                EmbeddedFastDfs.builder().storages(3).checkFileDuplicate().start());
        upload();

        client().download(id, target);

        assertWhole();
    }

    @Test
    void aListenerThatThrowsEndsEveryRange() {
        start(3);
        upload();
        server.storage().freeze();
        DownloadOptions cancelling = DownloadOptions.defaults().withProgress((done, total) -> {
            throw new IllegalStateException("cancelled");
        });

        assertThatThrownBy(() -> files.download(id, target, cancelling)).hasMessage("cancelled");
        assertUntouched();
        server.storage().thaw();
    }

    @Test
    void anInterruptEndsEveryRange() {
        start(3);
        upload();
        server.storage().freeze();
        DownloadOptions interrupting = DownloadOptions.defaults()
                .withProgress((done, total) -> Thread.currentThread().interrupt());

        assertThatThrownBy(() -> files.download(id, target, interrupting)).hasMessageContaining("interrupted");
        assertThat(Thread.interrupted()).isTrue();
        assertUntouched();
        server.storage().thaw();
    }

    private void upload() {
        files = client();
        id = settled(files, CONTENT);
    }

    private void assertWhole() throws IOException {
        assertThat(Arrays.mismatch(Files.readAllBytes(target), CONTENT)).isEqualTo(-1);
        assertNothingLeft();
    }

    private void assertUntouched() {
        assertThat(target).hasContent("old");
        assertNothingLeft();
    }

    private void assertNothingLeft() {
        assertThat(folder.toFile().list()).containsExactly("target");
        until(() -> Support.busy(files) == 0);
    }
}
