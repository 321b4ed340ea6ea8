package dev.connpool.test;

import static dev.connpool.test.Wire.GROUP;
import static dev.connpool.test.Wire.field;
import static dev.connpool.test.Wire.header;
import static dev.connpool.test.Wire.number;
import static dev.connpool.test.Wire.numberAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedFastDfsTest {
    @TempDir
    Path folder;

    @Test
    void anAcknowledgedFileSurvivesANewServer() throws IOException {
        String name;
        try (var server = EmbeddedFastDfs.start(folder);
                var wire = new Wire(server.storage())) {
            name = wire.upload("kept", "txt");
        }
        try (var server = EmbeddedFastDfs.start(folder);
                var wire = new Wire(server.storage())) {
            assertThat(wire.content(name)).isEqualTo("kept");
        }
    }

    /** Pins the layout of the folder: users' data folders must open in every later release. */
    @Test
    void opensAFolderOfRelease010() throws IOException {
        String name = "M00/00/2A/oYYBAGs4ZcSAAAAAAAAACcv0OSY123.txt";
        Path file = folder.resolve("group1/" + name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, "123456789");
        Files.writeString(Path.of(file + "-m"), "owner\2x");

        try (var server = EmbeddedFastDfs.builder().folder(folder).storages(3).start()) {
            for (EmbeddedStorage storage : server.storages()) {
                try (var wire = new Wire(storage)) {
                    assertThat(wire.content(name)).isEqualTo("123456789");
                    assertThat(wire.ok(15, GROUP + name)).isEqualTo("owner\2x");
                }
            }
            assertThat(server.sourceOf("group1/" + name)).isSameAs(server.storage());
        }
        assertThat(file).hasContent("123456789");
        assertThat(folder.resolve(".replicas")).doesNotExist();
    }

    @Test
    void aFileThatOnlyAReplicaHasSurvivesACloseAndACrash(@TempDir Path crashed) throws IOException {
        String id;
        try (var server = EmbeddedFastDfs.builder().folder(folder).storages(2).start();
                var replica = new Wire(server.storages().get(1))) {
            server.pauseReplication();
            id = "group1/" + replica.upload("kept", "");
            Path copy = server.storages().get(1).fileOf(id);
            Path leftBehind = crashed.resolve(server.folder().relativize(copy));
            Files.createDirectories(leftBehind.getParent());
            Files.copy(copy, leftBehind);
        }
        for (Path reopened : List.of(folder, crashed)) {
            try (var server = EmbeddedFastDfs.start(reopened)) {
                assertThat(server.folder().resolve(id)).hasContent("kept");
            }
        }
    }

    @Test
    void afterARefusalAStorageRunsWhatFollowsItsBuffer() throws IOException {
        try (var server = EmbeddedFastDfs.builder().bufferSize(65_536).start();
                var wire = new Wire(server.storage())) {
            String victim = wire.upload("x", "");
            String delete = header(12, 60) + GROUP + victim;
            String content = "-".repeat(65_536 - 25) + delete;
            server.storage().setFull(true);
            server.storage().delayRefusals(Duration.ofMillis(1));

            assertThat(wire.call(11, Wire.uploadFields(content.length(), "") + content)
                            .status())
                    .isEqualTo(28);
            assertThat(wire.reply().status()).isZero();
            assertThat(server.fileIds()).isEmpty();
        }
    }

    @Test
    void withCheckFileDuplicateEqualFilesGetDifferentCrcs() throws IOException {
        try (var server = EmbeddedFastDfs.builder().checkFileDuplicate().start();
                var wire = new Wire(server.storage())) {
            long first = numberAt(wire.ok(22, GROUP + wire.upload("x", "")), 16);

            assertThat(numberAt(wire.ok(22, GROUP + wire.upload("x", "")), 16)).isNotEqualTo(first);
        }
    }

    @Test
    void aFolderServesOneClusterAtATime() {
        try (var first = EmbeddedFastDfs.start(folder)) {
            assertThatThrownBy(() -> EmbeddedFastDfs.start(folder))
                    .hasMessageContaining("another embedded FastDFS is using " + first.folder());
        }
    }

    @Test
    void aTemporaryFolderIsRemovedOnClose() {
        var server = EmbeddedFastDfs.start();
        assertThat(server.folder()).isDirectory();
        server.close();
        assertThat(server.folder()).doesNotExist();
    }

    @Test
    void restartsOnTheSamePorts() throws IOException {
        try (var server = EmbeddedFastDfs.start();
                var old = new Wire(server.tracker())) {
            int port = server.tracker().port();
            String route = old.ok(101, "");
            server.stop();

            assertThat(old.in.read()).isEqualTo(-1);
            assertThatThrownBy(() -> new Wire(port)).isInstanceOf(ConnectException.class);
            server.restart();
            try (var wire = new Wire(port)) {
                assertThat(wire.ok(101, "")).isEqualTo(route);
            }
        }
    }

    @Test
    void theTrackerTakesPipelinedQueriesAndRoutesUploadsInTurn() throws IOException {
        try (var server = EmbeddedFastDfs.builder().storages(2).start();
                var tracker = new Wire(server.tracker())) {
            tracker.write(header(101, 0) + header(101, 0));

            for (EmbeddedStorage storage : server.storages()) {
                assertThat(tracker.reply().body())
                        .isEqualTo(GROUP + field("127.0.0.1", 15) + number(storage.port()) + '\0');
            }
        }
    }

    @Test
    void repliesHaveTheRealServersLengthsInBothWidths() throws IOException {
        assertThat(replyLengths(EmbeddedFastDfs.builder())).containsExactly(40, 39, 40, 113, 487);
        assertThat(replyLengths(EmbeddedFastDfs.builder().wideAddresses())).containsExactly(70, 69, 70, 113, 517);
    }

    private static List<Integer> replyLengths(EmbeddedFastDfs.Builder builder) throws IOException {
        try (var server = builder.start();
                var tracker = new Wire(server.tracker());
                var storage = new Wire(server.storage())) {
            String id = GROUP + storage.upload("x", "");
            return List.of(
                    tracker.ok(101, "").length(),
                    tracker.ok(102, id).length(),
                    storage.ok(22, id).length(),
                    tracker.ok(91, "").length(),
                    tracker.ok(92, GROUP).length());
        }
    }

    @Test
    void noSpaceAndNoStorageAreDifferentStatuses() throws IOException {
        try (var server = EmbeddedFastDfs.start();
                var tracker = new Wire(server.tracker())) {
            server.storage().setFull(true);
            assertThat(tracker.call(101, "").status()).isEqualTo(28);
            server.storage().stop();
            assertThat(tracker.call(101, "").status()).isEqualTo(2);
        }
    }

    @Test
    void aLaggingReplicaLacksTheFileAndIsNamedOnlyWhenTheSourceIsDown() throws IOException {
        try (var server = EmbeddedFastDfs.builder().storages(2).start();
                var tracker = new Wire(server.tracker());
                var replica = new Wire(server.storages().get(0));
                var source = new Wire(server.storages().get(1))) {
            server.pauseReplication();
            String name = source.upload("new", "");

            assertThat(replica.download(name, 0, 0).status()).isEqualTo(2);
            assertThat(tracker.ok(105, GROUP + name)).hasSize(39).endsWith(number(source.socket.getPort()));
            server.sourceOf("group1/" + name).stop();
            assertThat(numberAt(tracker.ok(102, GROUP + name), 31)).isEqualTo(replica.socket.getPort());
            server.resumeReplication();
            assertThat(replica.content(name)).isEqualTo("new");
        }
    }

    @Test
    void updatesGoToTheSourceUnlessItIsReadOnly() throws IOException {
        try (var server = EmbeddedFastDfs.builder().storages(2).start();
                var tracker = new Wire(server.tracker());
                var source = new Wire(server.storages().get(1))) {
            String id = GROUP + source.upload("x", "");

            assertThat(numberAt(tracker.ok(103, id), 31)).isEqualTo(source.socket.getPort());
            server.storages().get(1).setReadOnly(true);
            assertThat(numberAt(tracker.ok(103, id), 31))
                    .isEqualTo(server.storage().port());
        }
    }

    @Test
    void aFrozenNodeAnswersOnceThawed() throws IOException {
        try (var server = EmbeddedFastDfs.start();
                var wire = new Wire(server.storage())) {
            server.storage().freeze();
            wire.write(header(111, 0));
            await().until(() -> server.storage().requests(FastDfsCommand.ACTIVE_TEST) == 1);

            assertThat(wire.in.available()).isZero();
            server.storage().thaw();
            assertThat(wire.reply().status()).isZero();
        }
    }

    @Test
    void aConnectionThatNeverSpeaksIsClosed() throws IOException {
        try (var server = EmbeddedFastDfs.builder()
                        .networkTimeout(Duration.ofMillis(20))
                        .start();
                var silent = new Wire(server.tracker())) {
            assertThat(silent.in.read()).isEqualTo(-1);
        }
    }

    @Test
    void atItsLimitANodeAcceptsAndThenCloses() throws IOException {
        try (var server = EmbeddedFastDfs.start();
                var first = new Wire(server.tracker())) {
            first.ok(111, "");
            server.tracker().setMaxConnections(1);
            try (var second = new Wire(server.tracker())) {
                assertThat(second.in.read()).isEqualTo(-1);
            }
            assertThat(server.tracker().acceptedConnections()).isEqualTo(2);
            assertThat(server.tracker().peakConnections()).isEqualTo(1);
        }
    }
}
