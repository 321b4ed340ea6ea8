package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.LARGE;
import static dev.connpool.fastdfs.Support.failingAfter;
import static dev.connpool.fastdfs.Support.random;
import static dev.connpool.fastdfs.Support.stream;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.fastdfs.FastDfsException.BadRequest;
import dev.connpool.fastdfs.FastDfsException.Unavailable;
import dev.connpool.test.FastDfsCommand;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpoolTest extends WithEmbedded {
    private static final UploadOptions PLAIN = UploadOptions.defaults();

    @TempDir
    Path spool;

    private FastDfsClient files;

    @BeforeEach
    void connect() {
        start(3);
        files = closing(builder().spoolDirectory(spool).maxSpool(2 * LARGE).build());
    }

    @Test
    void aStreamOfUnknownLengthBecomesWholeOnEveryReplica() {
        byte[] bytes = random(2 * LARGE);
        FileId id = files.upload(Content.of(then(bytes, server::pauseReplication)), PLAIN);
        server.resumeReplication();

        assertThat(server.storages())
                .allSatisfy(
                        storage -> assertThat(storage.content(id.toString())).contains(bytes));
    }

    @Test
    void everyOperationTakesOne() {
        FileId log = files.uploadAppender(unsized(), PLAIN);
        files.append(log, unsized());
        files.modify(log, LARGE + 1, unsized());

        assertThat(files.download(log, LARGE + 1, Long.MAX_VALUE)).isEqualTo(random(LARGE));
        assertThat(files.download(files.uploadSlave(log, "_copy", unsized(), PLAIN)))
                .isEqualTo(random(LARGE));
    }

    @Test
    void itIsSentAgainWhenAStorageFails() {
        server.storages().forEach(storage -> storage.failNext(FastDfsCommand.UPLOAD, 5));
        assertThatThrownBy(() -> files.upload(unsized(), PLAIN)).hasMessageContaining("status 5");

        assertThat(server.storages()).allMatch(storage -> storage.requests(FastDfsCommand.UPLOAD) == 1);
    }

    @Test
    void anErrorLeavesNoFileAndFreesTheSpace() {
        InputStream failing = then(random(2 * LARGE), () -> {
            throw new OutOfMemoryError("simulated");
        });
        Content cancelled = unsized().withProgress((sent, total) -> {
            throw new OutOfMemoryError("simulated");
        });

        assertThatThrownBy(() -> files.upload(Content.of(failing), PLAIN)).hasMessage("simulated");
        assertThatThrownBy(() -> files.upload(cancelled, PLAIN)).hasMessage("simulated");
        assertThat(server.fileIds()).isEmpty();
        assertThat(spool).isEmptyDirectory();
        files.upload(Content.of(stream(random(2 * LARGE))), PLAIN);
    }

    @Test
    void aKillWouldLeaveNothingSinceTheFileHasNoName() {
        boolean isUnix = spool.getFileSystem().supportedFileAttributeViews().contains("unix");
        assumeTrue(isUnix, "Windows removes the file when its process ends");

        files.upload(Content.of(then(random(LARGE), () -> assertThat(spool).isEmptyDirectory())), PLAIN);
    }

    @Test
    void theLimitHoldsForOneStreamAndForAllTogether() {
        assertThatThrownBy(() -> files.upload(Content.of(stream(random(2 * LARGE + 1))), PLAIN))
                .isInstanceOf(BadRequest.class)
                .hasMessageContaining("max-spool (" + 2 * LARGE + " bytes)");

        Runnable another = () -> assertThatThrownBy(() -> files.upload(unsized(), PLAIN))
                .isInstanceOf(Unavailable.class)
                .hasMessageContaining("max-spool");
        files.upload(Content.of(then(random(2 * LARGE), another)), PLAIN);
    }

    @Test
    void aChangeFromAStreamThatFailsChangesNothing() {
        FileId id = files.uploadAppender(new byte[LARGE], "log");

        assertThatThrownBy(() -> files.modify(id, 0, Content.of(failingAfter(LARGE / 2), LARGE)))
                .isExactlyInstanceOf(FastDfsException.class);
        assertThatThrownBy(() -> files.modify(id, 0, Content.of(stream(random(LARGE - 1)), LARGE)))
                .isInstanceOf(BadRequest.class);
        assertThat(files.download(id)).isEqualTo(new byte[LARGE]);
    }

    @Test
    void aStreamOfKnownSizeWaitsInMemoryWhichTheNextCanUseAgain() throws IOException {
        Files.delete(spool);
        FileId gone = files.uploadAppender(new byte[0], "log");
        files.delete(gone);
        byte[] bytes = new byte[2 * LARGE];

        for (int i = 0; i < 30; i++) {
            assertThatThrownBy(() -> files.append(gone, Content.of(then(bytes, () -> {}), bytes.length)))
                    .isInstanceOf(FastDfsException.NotFound.class);
        }
        assertThatThrownBy(() -> files.append(gone, unsized())).hasMessageContaining("spool-directory");
    }

    private static Content unsized() {
        return Content.of(stream(random(LARGE)));
    }

    /** Runs the action when the bytes have been read. */
    private static InputStream then(byte[] bytes, Runnable action) {
        return new SequenceInputStream(stream(bytes), new InputStream() {
            @Override
            public int read() {
                action.run();
                return -1;
            }

            @Override
            public int read(byte[] into, int offset, int length) {
                return read();
            }
        });
    }
}
