package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.utf8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.test.EmbeddedStorage;
import dev.connpool.test.FastDfsCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When the client deletes the replicas' copies itself. {@link ReplicaContractTest} has the usual case. */
class RecentDeletesTest extends WithStoppedTime {
    private FastDfsClient files;
    private List<FileId> ids;
    private EmbeddedStorage source;
    private List<EmbeddedStorage> replicas;

    @BeforeEach
    void storeThreeFilesOnOneStorage() {
        start(3);
        files = client();
        source = server.storages().get(0);
        replicas = server.storages().subList(1, 3);
        ids = Stream.generate(() -> files.upload(utf8("image"), "jpg"))
                .filter(id -> server.sourceOf(id.toString()) == source)
                .limit(3)
                .toList();
    }

    @Test
    void aDeleteThatArrivesCostsEachReplicaOneQuestion() {
        files.delete(ids.get(0));

        onceOverdue(() -> replicas.stream().allMatch(it -> it.requests(FastDfsCommand.FILE_INFO) > 0));
        server.pauseReplication();
        files.delete(ids.get(1));
        onceOverdue(() -> isGone(ids.get(1)));

        assertThat(replicas)
                .allSatisfy(
                        it -> assertThat(it.requests(FastDfsCommand.FILE_INFO)).isEqualTo(2));
    }

    @Test
    void aReplicaThatIsDownHoldsUpNoOtherAndGetsItsTurnLater() {
        server.pauseReplication();
        ids.forEach(files::delete);
        replicas.get(0).stop();

        onceOverdue(() -> ids.stream().noneMatch(id -> has(replicas.get(1), id)));
        assertThat(ids).allMatch(id -> has(replicas.get(0), id));
        replicas.get(0).start();

        until(() -> {
            time.advance(Duration.ofMillis(2)); // For the pool to try the replica again.
            return ids.stream().allMatch(this::isGone);
        });
    }

    @Test
    void deletesAreRememberedThroughASuspension() {
        server.pauseReplication();
        files.delete(ids.get(0));
        files.suspend().join();
        time.advance(Duration.ofSeconds(5));
        assertThat(isGone(ids.get(0))).isFalse();

        files.resume().join();

        onceOverdue(() -> isGone(ids.get(0)));
    }

    @Test
    void closingFinishesTheDeletesOfAStorageThatIsDown() {
        server.pauseReplication();
        files.delete(ids.get(0));
        source.stop();
        files.metadata(ids.get(1));

        files.close();

        assertThat(isGone(ids.get(0))).isTrue();
    }

    @Test
    void aNameThatMayHaveBeenUsedAgainIsLeftAlone() throws IOException {
        FileId slave = files.uploadSlave(ids.get(0), "_s", utf8("image"), "jpg");
        EmbeddedStorage replica = replicas.get(0);
        Files.writeString(replica.fileOf(ids.get(1).toString()), "another client's slave");
        Files.writeString(replica.fileOf(ids.get(2).toString()), "other");
        server.pauseReplication();

        // The oldest is looked at last.
        ids.forEach(files::delete);
        files.delete(slave);

        onceOverdue(() -> isGone(ids.get(0)));
        assertThat(List.of(slave, ids.get(1), ids.get(2))).allMatch(id -> has(replica, id));
    }

    private boolean isGone(FileId id) {
        return replicas.stream().noneMatch(replica -> has(replica, id));
    }

    private static boolean has(EmbeddedStorage storage, FileId id) {
        return storage.fileIds().contains(id.toString());
    }

    private void onceOverdue(Callable<Boolean> condition) {
        time.advance(Duration.ofSeconds(2));
        until(condition);
    }
}
