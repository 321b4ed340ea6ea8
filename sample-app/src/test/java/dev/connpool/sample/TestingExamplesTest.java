package dev.connpool.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.FaultProxy;
import dev.connpool.test.FaultProxy.Direction;
import dev.connpool.test.FaultProxy.Fault;
import org.junit.jupiter.api.Test;

/** The snippets of docs/testing.md. */
class TestingExamplesTest {
    private static FastDfsClient clientOf(EmbeddedFastDfs server) {
        return FastDfsClient.builder().trackers(server.trackerAddresses()).build();
    }

    @Test
    void aReadSurvivesTheLossOfAStorage() {
        try (var server = EmbeddedFastDfs.builder().storages(2).start();
                var files = clientOf(server)) {
            FileId id = files.upload(new byte[] {1, 2, 3}, "bin");
            server.sourceOf(id.toString()).stop();
            assertThat(files.download(id)).containsExactly(1, 2, 3);
        }
    }

    @Test
    void aDamagedDownloadIsNoticed() {
        try (var server = EmbeddedFastDfs.start();
                FaultProxy proxy = server.storage().behindProxy();
                var files = clientOf(server)) {
            FileId id = files.upload(new byte[10_000], "bin");
            proxy.after(Direction.TO_CLIENT, 5_000, Fault.CORRUPT);
            assertThatThrownBy(() -> files.download(id)).isInstanceOf(FastDfsException.Corrupt.class);
        }
    }
}
