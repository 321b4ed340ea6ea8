package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Replica.State.DAMAGED;
import static dev.connpool.fastdfs.Replica.State.MISSING;
import static dev.connpool.fastdfs.Replica.State.UNREACHABLE;
import static dev.connpool.fastdfs.Replica.State.WHOLE;
import static dev.connpool.fastdfs.Support.utf8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The first upload of each test goes to the first storage. */
class ReplicaCheckTest extends WithReplicas {
    @Test
    void judgesAnOrdinaryFileByItsName() throws IOException {
        FileId id = ordinary("content");
        assertThat(states(id)).containsExactly(WHOLE, WHOLE, WHOLE);

        damage(0, id, "contenT");
        damage(1, id, "con");
        assertThat(states(id)).containsExactly(DAMAGED, DAMAGED, WHOLE);
        assertThat(files.checkReplicas(id).get(1).detail()).contains("3 bytes");

        Files.delete(server.storages().get(1).fileOf(id.toString()));
        server.storages().get(2).stop();
        assertThat(states(id)).containsExactly(DAMAGED, MISSING, UNREACHABLE);
        assertThat(states(ordinary(""))).containsExactly(WHOLE, WHOLE, UNREACHABLE);
    }

    @Test
    void judgesAppendersSlavesAndMetadataByTheSource() throws IOException {
        FileId id = appender("abc");
        FileId slave = files.uploadSlave(id, "_s", utf8("small"), "bin");
        damage(1, id, "abd");
        damage(2, slave, "");
        assertThat(states(id)).containsExactly(WHOLE, DAMAGED, WHOLE);
        assertThat(states(slave)).containsExactly(WHOLE, WHOLE, DAMAGED);

        server.storages().get(2).pauseReplication();
        files.setMetadata(id, Map.of("k", "v"));
        assertThat(files.checkReplicas(id).get(2).detail()).contains("metadata");
    }

    @Test
    void theMajorityOverrulesTheSourceUnlessThatHasAChangeOnItsWay() throws IOException {
        FileId rotten = appender("abc");
        Path copy = sourceOf(rotten).fileOf(rotten.toString());
        FileTime stored = Files.getLastModifiedTime(copy);
        Files.setLastModifiedTime(Files.writeString(copy, "abd"), stored);
        FileId changed = appender("abc");
        server.pauseReplication();
        files.modify(changed, 0, Content.of(utf8("A")));
        assertThat(states(changed)).containsExactly(DAMAGED, WHOLE, DAMAGED);

        clock.advance(Duration.ofMinutes(5));
        assertThat(states(rotten)).containsExactly(DAMAGED, WHOLE, WHOLE);
    }

    @Test
    void metadataThatNeverLeftTheSourceIsNotOutvoted() {
        FileId id = ordinary("x");
        server.pauseReplication();
        files.setMetadata(id, Map.of("k", "v"));
        clock.advance(Duration.ofMinutes(5));

        assertThat(states(id)).containsExactly(WHOLE, DAMAGED, DAMAGED);
    }

    @Test
    void withoutTheSourceCopiesAreWholeOnlyIfTheyAgree() throws IOException {
        FileId id = appender("abc");
        sourceOf(id).remove();
        assertThat(states(id)).containsExactly(WHOLE, WHOLE);

        Files.writeString(
                server.storages().stream()
                        .filter(storage -> storage.isRunning())
                        .findFirst()
                        .orElseThrow()
                        .fileOf(id.toString()),
                "ab");
        assertThat(states(id)).containsExactly(DAMAGED, DAMAGED);
    }

    private List<Replica.State> states(FileId id) {
        return files.checkReplicas(id).stream().map(Replica::state).toList();
    }

    private void damage(int storage, FileId id, String content) throws IOException {
        Files.writeString(server.storages().get(storage).fileOf(id.toString()), content);
    }
}
