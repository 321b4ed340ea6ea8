package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.LARGE;
import static dev.connpool.fastdfs.Support.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.fastdfs.FastDfsException.Corrupt;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.FastDfsCommand;
import dev.connpool.test.FaultProxy;
import dev.connpool.test.FaultProxy.Direction;
import dev.connpool.test.FaultProxy.Fault;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** With {@code check_file_duplicate}, a name holds a random number in place of the CRC. */
class DuplicateCheckTest extends WithEmbedded {
    private FaultProxy proxy;

    @BeforeEach
    void startCluster() {
        server = closing(EmbeddedFastDfs.builder().checkFileDuplicate().start());
        proxy = closing(server.storage().behindProxy());
    }

    @Test
    void worksOnDefaultsEvenForAClientThatOnlyReads() {
        for (int size : new int[] {0, 1000, LARGE}) {
            FileId id = client().upload(random(size), "bin");
            assertThat(client().download(id)).isEqualTo(random(size));
        }
        assertThat(server.fileIds()).hasSize(3);
    }

    @Test
    void contentTravelsOnlyOnceWhenTheGroupIsKnown() {
        FastDfsClient files = client();
        files.upload(random(9), "bin");
        long before = server.storage().requests(FastDfsCommand.DOWNLOAD);

        assertThat(files.download(files.upload(random(LARGE), "bin"))).isEqualTo(random(LARGE));

        assertThat(server.storage().requests(FastDfsCommand.DOWNLOAD)).isEqualTo(before + 1);
    }

    @Test
    void damageOnTheWayAndACutCopyAreStillCaught() throws IOException {
        FastDfsClient files = client();
        FileId id = files.upload(random(1000), "bin");

        proxy.after(Direction.TO_SERVER, 500, Fault.CORRUPT);
        assertThatThrownBy(() -> files.upload(random(1000), "bin")).isInstanceOf(Corrupt.class);
        proxy.after(Direction.TO_CLIENT, 500, Fault.CORRUPT);
        assertThatThrownBy(() -> files.download(id)).isInstanceOf(Corrupt.class);
        Files.write(server.storage().fileOf(id.toString()), random(999));
        assertThatThrownBy(() -> files.download(id)).isInstanceOf(Corrupt.class);
        assertThat(server.fileIds()).hasSize(1);
    }

    @Test
    void theConnectionOfASlaveIsNotUsedAgain() {
        FastDfsClient files = client();
        files.uploadSlave(files.upload(random(9), "jpg"), "_s", random(9), "jpg");

        await().until(() -> Support.closedConnections(files) == 1);
    }

    @Test
    void whereItCannotTellTheErrorNamesTheSetting() {
        FileId id = client().upload(random(1000), "bin");
        server.storage().failNext(FastDfsCommand.UPLOAD, 28);

        assertThatThrownBy(() -> client().download(id))
                .isInstanceOf(Corrupt.class)
                .hasMessageContainingAll("check_file_duplicate", "verify");
    }
}
