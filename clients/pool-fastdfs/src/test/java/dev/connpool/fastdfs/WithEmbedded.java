package dev.connpool.fastdfs;

import dev.connpool.test.EmbeddedFastDfs;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A fresh embedded cluster for each test, for the faults that a real one cannot be made to show on cue. */
@Timeout(120)
abstract class WithEmbedded {
    private final List<AutoCloseable> resources = new ArrayList<>();

    EmbeddedFastDfs server;

    EmbeddedFastDfs start(int storages) {
        server = closing(EmbeddedFastDfs.builder().storages(storages).start());
        return server;
    }

    FastDfsClientBuilder builder() {
        return FastDfsClient.builder().trackers(server.trackerAddresses());
    }

    FastDfsClient client() {
        return closing(builder().build());
    }

    <T extends AutoCloseable> T closing(T resource) {
        resources.add(0, resource);
        return resource;
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }
}
