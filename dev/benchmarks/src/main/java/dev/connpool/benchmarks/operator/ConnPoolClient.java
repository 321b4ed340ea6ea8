package dev.connpool.benchmarks.operator;

import dev.connpool.fastdfs.Content;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.UploadOptions;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** ConnPool's client on its default settings. */
final class ConnPoolClient implements Client, AutoCloseable {
    private final String trackers;
    private volatile FastDfsClient files;

    ConnPoolClient(String trackers) {
        this.trackers = trackers;
        files = FastDfsClient.builder().trackers(trackers).build();
    }

    /** Goes on with a client that knows nothing of the cluster, as after a deployment. The old one finishes its calls. */
    void restart() {
        FastDfsClient old = files;
        files = FastDfsClient.builder().trackers(trackers).build();
        CompletableFuture.delayedExecutor(1, TimeUnit.MINUTES).execute(old::close);
    }

    @Override
    public String upload(byte[] content, Map<String, String> metadata) {
        UploadOptions options =
                UploadOptions.defaults().withExtension(EXTENSION).withMetadata(metadata);
        return files.upload(Content.of(content), options).toString();
    }

    @Override
    public Optional<String> uploadThumbnail(String image, byte[] content) {
        return ifFound(() -> files.uploadSlave(FileId.parse(image), THUMBNAIL_PREFIX, content, EXTENSION)
                .toString());
    }

    @Override
    public Optional<byte[]> download(String id) {
        return ifFound(() -> files.download(FileId.parse(id)));
    }

    @Override
    public Optional<Map<String, String>> metadata(String id) {
        return ifFound(() -> files.metadata(FileId.parse(id)));
    }

    @Override
    public boolean exists(String id) {
        return files.exists(FileId.parse(id));
    }

    @Override
    public boolean delete(String id) {
        return ifFound(() -> {
                    files.delete(FileId.parse(id));
                    return id;
                })
                .isPresent();
    }

    @Override
    public void close() {
        files.close();
    }

    private static <T> Optional<T> ifFound(Supplier<T> call) {
        try {
            return Optional.of(call.get());
        } catch (FastDfsException.NotFound noFile) {
            return Optional.empty();
        }
    }
}
