package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.utf8;
import static java.time.temporal.ChronoUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.fastdfs.FastDfsException.NotFound;
import dev.connpool.fastdfs.FastDfsException.Unavailable;
import dev.connpool.test.EmbeddedStorage;
import dev.connpool.test.FastDfsCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A client reads its own changes or is refused, and "not found" is said only with proof. */
class ConsistentReadsTest extends WithReplicas {
    enum Loss {
        DOWN,
        REMOVED,
        REBUILT
    }

    @ParameterizedTest
    @EnumSource
    void changesThatNoReplicaHasAreNotReadAsTheyWereBefore(Loss loss) {
        FileId appended = appender("x");
        FileId modified = onSourceOf(appended, "abc");
        FileId tagged = onSourceOf(appended, "x");
        FileId deleted = onSourceOf(appended, "x");
        FileId slave = files.uploadSlave(tagged, "_s", utf8("s"), "bin");
        files.setMetadata(tagged, Map.of("k", "old"));
        server.pauseReplication();
        files.append(appended, utf8("x"));
        files.modify(modified, 1, Content.of(utf8("B")));
        files.mergeMetadata(tagged, Map.of("k", "new"));
        files.delete(deleted);
        files.delete(slave);
        lose(sourceOf(appended), loss);

        assertThatThrownBy(() -> files.download(appended)).isInstanceOf(Unavailable.class);
        assertThatThrownBy(() -> files.info(appended)).isInstanceOf(Unavailable.class);
        assertThatThrownBy(() -> files.open(modified, 1, 1)).isInstanceOf(Unavailable.class);
        assertThatThrownBy(() -> files.metadata(tagged)).isInstanceOf(Unavailable.class);
        assertThatThrownBy(() -> files.exists(slave)).isInstanceOf(Unavailable.class);
        assertThatThrownBy(() -> files.execute(storage -> storage.download_file1(appended.toString())))
                .isInstanceOf(IOException.class);
        assertThat(files.exists(appended)).isTrue();
        assertThat(files.exists(deleted)).isFalse();
        assertThatThrownBy(() -> files.metadata(deleted)).isInstanceOf(NotFound.class);
    }

    @ParameterizedTest
    @EnumSource
    void changesThatHaveArrivedAreReadWithoutTheSource(Loss loss) {
        FileId id = files.uploadAppender(
                Content.of(utf8("a")), UploadOptions.defaults().withMetadata(Map.of("k", "1")));
        files.append(id, utf8("bc"));
        files.truncate(id, 2);
        files.append(id, utf8("d"));
        files.mergeMetadata(id, Map.of("a", "2"));
        FileId slave = files.uploadSlave(id, "_s", utf8("s"), "bin");
        lose(sourceOf(id), loss);

        assertThat(files.download(id)).asString().isEqualTo("abd");
        assertThat(files.metadata(id)).isEqualTo(Map.of("k", "1", "a", "2"));
        assertThat(files.download(slave)).asString().isEqualTo("s");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReplicaThatIsBehindItsDeadSourceServesOnlyWhatNeverChanges(boolean othersGoOn) {
        FileId ordinary = ordinary("x");
        FileId log = onSourceOf(ordinary, "old");
        FileId slave = files.uploadSlave(ordinary, "_s", utf8("old"), "bin");
        files.setMetadata(ordinary, Map.of("k", "old"));
        clock.advance(Duration.ofMinutes(1));
        sourceOf(log).holdChanges();
        FastDfsClient other = client();
        other.append(log, utf8("new"));
        other.setMetadata(ordinary, Map.of("k", "new"));
        other.delete(slave);
        lose(sourceOf(log), Loss.DOWN);
        if (othersGoOn) {
            // The tracker then says that the replicas are in sync, since it leaves the dead source out.
            goOn();
            assertThat(files.storages("group1").get(1).syncedUntil())
                    .isEqualTo(clock.instant().truncatedTo(SECONDS));
        }

        for (FastDfsClient reader : List.of(files, client())) {
            assertThat(reader.download(ordinary)).asString().isEqualTo("x");
            assertThat(reader.info(ordinary).size()).isEqualTo(1);
            for (ThrowingCallable read : List.<ThrowingCallable>of(
                    () -> reader.download(log),
                    () -> reader.info(log),
                    () -> reader.open(slave),
                    () -> reader.metadata(ordinary))) {
                assertThatThrownBy(read)
                        .isInstanceOf(Unavailable.class)
                        .hasMessageContaining("may lack the last changes");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReplicaThatHasCaughtUpServesEverything(boolean sourceChangedLast) {
        goOn();
        FileId log = appender("old");
        FileId slave = files.uploadSlave(log, "_s", utf8("s"), "bin");
        clock.advance(Duration.ofMinutes(1));
        files.append(log, utf8("new"));
        files.setMetadata(log, Map.of("k", "new"));
        if (!sourceChangedLast) {
            sourceOf(log).setReadOnly(true);
            goOn();
        }
        lose(sourceOf(log), Loss.DOWN);
        FastDfsClient reader = client();

        for (int round = 0; round < 2; round++) {
            assertThat(reader.download(log)).asString().isEqualTo("oldnew");
            assertThat(reader.download(slave)).asString().isEqualTo("s");
            assertThat(reader.metadata(log)).isEqualTo(Map.of("k", "new"));
            goOn();
        }
    }

    @Test
    void ofTwoReplicasOnlyTheOneThatHasCaughtUpIsRead() {
        FileId log = appender("old");
        clock.advance(Duration.ofMinutes(1));
        replicaOf(log).pauseReplication();
        files.append(log, utf8("new"));
        lose(sourceOf(log), Loss.DOWN);

        assertThat(client().download(log)).asString().isEqualTo("oldnew");
    }

    @Test
    void aNewOwnerThatIsBehindAMovedSourceIsNotRead() {
        FileId log = appender("old");
        FileId tagged = onSourceOf(log, "x");
        FileId cleared = onSourceOf(log, "x");
        List.of(tagged, cleared).forEach(id -> files.setMetadata(id, Map.of("k", "old")));
        clock.advance(Duration.ofMinutes(1));
        server.pauseReplication();
        files.append(log, utf8("new"));
        files.setMetadata(tagged, Map.of("k", "new"));
        files.setMetadata(cleared, Map.of());
        sourceOf(log).changeAddress();
        FastDfsClient reader = client();

        assertThat(reader.download(log)).asString().isEqualTo("oldnew");
        assertThat(reader.metadata(tagged)).isEqualTo(Map.of("k", "new"));
        assertThatThrownBy(() -> reader.metadata(cleared)).isInstanceOf(Unavailable.class);
        server.resumeReplication();
        assertThat(reader.metadata(cleared)).isEmpty();
    }

    @Test
    void noCopyIsTheNewestWhileAStorageThatMayHaveANewerOneIsDown() {
        FileId log = appender("old");
        files.setMetadata(log, Map.of("k", "old"));
        EmbeddedStorage ahead = server.storages().get(2);
        clock.advance(Duration.ofMinutes(1));
        replicaOf(log).pauseReplication();
        files.append(log, utf8("new"));
        files.setMetadata(log, Map.of("k", "new"));
        sourceOf(log).remove();
        ahead.stop();
        FastDfsClient reader = client();

        for (ThrowingCallable read :
                List.<ThrowingCallable>of(() -> reader.download(log), () -> reader.metadata(log))) {
            assertThatThrownBy(read).isInstanceOf(Unavailable.class).hasMessageContaining(ahead.address());
        }
        ahead.start();
        assertThat(client().download(log)).asString().isEqualTo("oldnew");
    }

    @Test
    void aModifyThatChangesNeitherTimeNorSizeIsNotHidden() {
        FileId id = appender("abc");
        server.pauseReplication();
        files.modify(id, 1, Content.of(utf8("B")));
        sourceOf(id).changeAddress();
        FastDfsClient reader = client();

        assertThatThrownBy(() -> reader.download(id))
                .isInstanceOf(Unavailable.class)
                .hasMessageContaining("differ");
        server.resumeReplication();
        assertThat(reader.download(id)).asString().isEqualTo("aBc");

        EmbeddedStorage other = server.storages().get(2);
        long asked = other.requests(FastDfsCommand.FILE_INFO);
        reader.download(id);
        assertThat(other.requests(FastDfsCommand.FILE_INFO) - asked)
                .as("equal copies are asked for their time and size, and not again for their CRC")
                .isEqualTo(1);
    }

    /** A replica that was sent the whole file dates it by an earlier change than one that was sent each. */
    @Test
    void aNewOwnerWhoseEqualCopyLooksOlderDoesNotKeepAFileFromBeingRead() throws IOException {
        FileId id = appender("abc");
        files.modify(id, 1, Content.of(utf8("B")));
        Files.setLastModifiedTime(
                replicaOf(id).fileOf(id.toString()),
                FileTime.from(clock.instant().minusSeconds(1)));
        sourceOf(id).remove();

        assertThat(files.download(id)).asString().isEqualTo("aBc");
    }

    @Test
    void anAppendOfAnotherClientDoesNotHideOurOwnOnceTheSourceIsRemoved() {
        FileId id = appender("a");
        files.append(id, utf8("b"));
        client().append(id, utf8("c"));
        sourceOf(id).remove();

        assertThat(files.download(id)).asString().isEqualTo("abc");
    }

    @Test
    void laterChangesOfOthersAreReadAfterTheSourceIsRemoved() throws IOException {
        FileId id = appender("a");
        files.setMetadata(id, Map.of("k", "mine"));
        FastDfsClient other = client();
        other.append(id, utf8("b"));
        other.setMetadata(id, Map.of("k", "theirs"));
        FileTime later = FileTime.from(Instant.now().plusSeconds(5));
        for (EmbeddedStorage storage : server.storages()) {
            Files.setLastModifiedTime(storage.fileOf(id.toString()), later);
            Files.setLastModifiedTime(storage.fileOf(id + "-m"), later);
        }
        sourceOf(id).remove();

        assertThat(files.download(id)).asString().isEqualTo("ab");
        assertThat(files.metadata(id)).isEqualTo(Map.of("k", "theirs"));
    }

    @Test
    void aDeleteThatHasNotSpreadHidesTheFileFromEveryRead() {
        FileId id = ordinary("x");
        server.pauseReplication();
        files.delete(id);
        sourceOf(id).stop();

        assertThatThrownBy(() -> files.download(id)).isInstanceOf(NotFound.class);
        assertThatThrownBy(() -> files.open(id)).isInstanceOf(NotFound.class);
        assertThat(files.exists(id)).isFalse();
    }

    @Test
    void aNewSlaveOfAnOldFileIsNotMissingWhileItsSourceIsDown() {
        FileId master = ordinary("x");
        clock.advance(Duration.ofDays(7));
        server.pauseReplication();
        FileId slave = files.uploadSlave(master, "_s", utf8("s"), "bin");
        sourceOf(master).stop();

        assertThatThrownBy(() -> client().exists(slave))
                .isInstanceOf(Unavailable.class)
                .hasMessageContaining("fdfs_monitor");
    }

    @Test
    void aRebuiltSourceIsNotBelieved() {
        FileId id = ordinary("x");
        FileId log = onSourceOf(id, "log");
        clock.advance(Duration.ofMinutes(1));
        sourceOf(id).rebuild();

        assertThat(files.exists(id)).isTrue();
        assertThat(files.download(log)).asString().isEqualTo("log");
        assertThatThrownBy(() -> files.delete(id)).isInstanceOf(Unavailable.class);

        sourceOf(id).finishRebuild();
        files.delete(id);
        assertThat(client().exists(id)).isFalse();
    }

    @Test
    void aTrackerThatHasForgottenTheClusterIsNotBelieved() {
        server.pauseReplication();
        FileId id = ordinary("x");
        server.tracker().wipe();
        assertIsUnavailable(id, "knows no group group1");

        server.tracker().rejoin(replicaOf(id));
        assertIsUnavailable(id, "may not have registered");

        server.tracker().rejoin();
        assertThat(files.exists(id)).isTrue();
    }

    @Test
    void aSourceAndTrackerThatWereRebuiltTogetherAreNotBelieved() {
        FileId id = ordinary("x");
        clock.advance(Duration.ofMinutes(1));
        sourceOf(id).rebuild();
        server.tracker().wipe();
        server.tracker().rejoin(sourceOf(id));

        assertThatThrownBy(() -> client().exists(id)).isInstanceOf(Unavailable.class);
    }

    private void assertIsUnavailable(FileId id, String reason) {
        for (Runnable call : new Runnable[] {
            () -> files.exists(id),
            () -> files.download(id),
            () -> files.metadata(id),
            () -> files.delete(id),
            () -> files.checkReplicas(id)
        }) {
            assertThatThrownBy(call::run).isInstanceOf(Unavailable.class).hasMessageContaining(reason);
        }
    }

    private FileId onSourceOf(FileId other, String content) {
        while (true) {
            FileId id = appender(content);
            if (sourceOf(id) == sourceOf(other)) {
                return id;
            }
        }
    }

    /** A minute later, each storage that can takes an upload. */
    private void goOn() {
        clock.advance(Duration.ofMinutes(1));
        FastDfsClient uploader = client();
        server.storages().forEach(storage -> uploader.upload(utf8("x"), "bin"));
    }

    private void lose(EmbeddedStorage source, Loss loss) {
        clock.advance(Duration.ofMinutes(1));
        switch (loss) {
            case DOWN -> source.stop();
            case REMOVED -> source.remove();
            case REBUILT -> {
                source.rebuild();
                source.finishRebuild();
                // A real rebuild outlasts the second for which a client trusts its list of the group.
                files.storages("group1");
            }
        }
    }
}
