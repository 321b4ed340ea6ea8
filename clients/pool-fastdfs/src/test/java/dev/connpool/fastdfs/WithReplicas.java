package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.utf8;

import dev.connpool.test.EmbeddedStorage;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;

/** Three embedded storages, and clients that do not wait long for a replica that is held back or down. */
abstract class WithReplicas extends WithEmbedded {

    FastDfsClient files;

    @BeforeEach
    void startThree() {
        start(3);
        files = client();
    }

    @Override
    FastDfsClientBuilder builder() {
        return super.builder().networkTimeout(Duration.ofSeconds(1)).pool(BRIEF_WAIT);
    }

    FileId ordinary(String content) {
        return files.upload(utf8(content), "bin");
    }

    FileId appender(String content) {
        return files.uploadAppender(utf8(content), "log");
    }

    EmbeddedStorage sourceOf(FileId id) {
        return server.sourceOf(id.toString());
    }

    EmbeddedStorage replicaOf(FileId id) {
        return server.storages().stream()
                .filter(storage -> storage != sourceOf(id))
                .findFirst()
                .orElseThrow();
    }
}
