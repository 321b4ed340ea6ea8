package dev.connpool.fastdfs;

import dev.connpool.core.PoolSettings;
import dev.connpool.test.EmbeddedFastDfs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A fresh embedded cluster for each test, for the faults that a real one cannot be made to show on cue. */
@Timeout(120)
abstract class WithEmbedded {
    /** For tests whose server stays down, so that the calls do not wait long for it. */
    static final PoolSettings BRIEF_WAIT =
            PoolSettings.builder().maxWait(Duration.ofSeconds(1)).build();

    private final List<AutoCloseable> resources = new ArrayList<>();

    final SettableClock clock = new SettableClock();
    EmbeddedFastDfs server;

    EmbeddedFastDfs start(int storages) {
        server = closing(
                EmbeddedFastDfs.builder().storages(storages).clock(clock).start());
        return server;
    }

    FastDfsClientBuilder builder() {
        return FastDfsClient.builder().trackers(server.trackerAddresses());
    }

    /** Stores a file that is old enough for a tracker to hand out every replica that has it. */
    FileId settled(FastDfsClient files, byte[] content) {
        FileId id = files.upload(content, "bin");
        clock.advance(Duration.ofMinutes(6));
        files.storages(id.group());
        return id;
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
