package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.utf8;
import static dev.connpool.fastdfs.WithStoppedTime.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.test.EmbeddedStorage;
import dev.connpool.test.FastDfsCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

/** When the client deletes the replicas' copies itself. {@link ReplicaContractTest} has the usual case. */
class LastDeletesTest extends WithReplicas {
    @Test
    void aStorageThatStaysUpPassesItsDeleteOnByItself() {
        FileId id = ordinary("x");
        server.pauseReplication();
        files.delete(id);

        long pings = sourceOf(id).requests(FastDfsCommand.ACTIVE_TEST);
        until(() -> sourceOf(id).requests(FastDfsCommand.ACTIVE_TEST) >= pings + 2);

        assertThat(server.storages())
                .allSatisfy(it ->
                        assertThat(it.requests(FastDfsCommand.SYNC_DELETE)).isZero());
    }

    @Test
    void theDeleteOfAFrozenStorageIsFinishedToo() {
        FileId id = ordinary("x");
        server.pauseReplication();
        files.delete(id);

        sourceOf(id).freeze();

        until(() -> replicaOf(id).content(id.toString()).isEmpty());
        assertThat(replicaOf(id).fileIds()).isEmpty();
    }

    @Test
    void aNameThatMayHaveBeenUsedAgainIsLeftAlone() throws IOException {
        List<FileId> ids = List.of(ordinary("x"), ordinary("x"), ordinary("x"), ordinary("x"));
        FileId misleading = ids.get(0);
        FileId last = ids.get(3);
        FileId slave = files.uploadSlave(last, "_s", utf8("x"), "jpg");
        EmbeddedStorage replica = replicaOf(last);
        assertThat(sourceOf(misleading)).isSameAs(sourceOf(last));
        Files.writeString(replica.fileOf(misleading.toString()), "another client's slave");
        server.pauseReplication();

        List.of(slave, misleading, last).forEach(files::delete);
        sourceOf(last).stop();

        until(() -> replica.content(last.toString()).isEmpty());
        assertThat(replica.fileIds()).contains(slave.toString(), misleading.toString());
    }
}
