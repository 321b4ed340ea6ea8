package dev.connpool.fastdfs;

import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.PoolOwner;
import dev.connpool.fastdfs.internal.library.LibraryClient;
import dev.connpool.fastdfs.internal.routing.TopologyRefresher;
import dev.connpool.fastdfs.internal.transfer.Operations;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The client that the builder makes. */
final class DefaultFastDfsClient extends ForwardingPoolOwner implements FastDfsClient {
    private final Operations operations;
    private final TopologyRefresher topology;
    private final Lifecycle lifecycle;
    private final WebUrls urls;

    DefaultFastDfsClient(
            PoolOwner pools, Operations operations, TopologyRefresher topology, Lifecycle lifecycle, WebUrls urls) {
        super(pools);
        this.operations = operations;
        this.topology = topology;
        this.lifecycle = lifecycle;
        this.urls = urls;
    }

    @Override
    public FileId upload(Content content, UploadOptions options) {
        return call(() -> operations.upload(content.source, options, false));
    }

    @Override
    public FileId uploadAppender(Content content, UploadOptions options) {
        return call(() -> operations.upload(content.source, options, true));
    }

    @Override
    public FileId uploadSlave(FileId master, String prefix, Content content, UploadOptions options) {
        return call(() -> operations.uploadSlave(master, prefix, content.source, options));
    }

    @Override
    public byte[] download(FileId id, DownloadOptions options) {
        return call(() -> operations.download(id, options));
    }

    @Override
    public long download(FileId id, Path target, DownloadOptions options) {
        return call(() -> operations.download(id, target, options));
    }

    @Override
    public long download(FileId id, OutputStream out, DownloadOptions options) {
        return call(() -> operations.download(id, out, options));
    }

    @Override
    public InputStream open(FileId id, DownloadOptions options) {
        lifecycle.enter();
        try {
            return operations.open(id, options, lifecycle::leave);
        } catch (Throwable e) {
            lifecycle.leave();
            throw e;
        }
    }

    @Override
    public void delete(FileId id) {
        run(() -> operations.delete(id));
    }

    @Override
    public boolean exists(FileId id) {
        return call(() -> operations.exists(id));
    }

    @Override
    public FileInfo info(FileId id) {
        return call(() -> operations.info(id));
    }

    @Override
    public Map<String, String> metadata(FileId id) {
        return call(() -> operations.metadata(id));
    }

    @Override
    public void setMetadata(FileId id, Map<String, String> metadata) {
        run(() -> operations.setMetadata(id, metadata, false));
    }

    @Override
    public void mergeMetadata(FileId id, Map<String, String> metadata) {
        run(() -> operations.setMetadata(id, metadata, true));
    }

    @Override
    public void append(FileId id, Content content) {
        run(() -> operations.append(id, content.source));
    }

    @Override
    public void modify(FileId id, long offset, Content content) {
        run(() -> operations.modify(id, offset, content.source));
    }

    @Override
    public void truncate(FileId id, long size) {
        run(() -> operations.truncate(id, size));
    }

    @Override
    public FileId regenerate(FileId id) {
        return call(() -> operations.regenerate(id));
    }

    @Override
    public List<Replica> checkReplicas(FileId id) {
        return call(() -> operations.checkReplicas(id));
    }

    @Override
    public List<GroupInfo> groups() {
        return call(operations::groups);
    }

    @Override
    public List<StorageInfo> storages(String group) {
        return call(() -> operations.storages(group));
    }

    @Override
    public URI url(FileId id, Instant issued) {
        return urls.url(id, issued);
    }

    @Override
    public <R extends @Nullable Object, E extends Exception> R execute(StorageClientCallback<R, E> callback) throws E {
        LibraryClient storage = new LibraryClient(operations);
        lifecycle.enter();
        try {
            return callback.call(storage);
        } finally {
            storage.invalidate();
            lifecycle.leave();
        }
    }

    @Override
    public List<ServerHealth> servers() {
        return topology.servers();
    }

    @Override
    public boolean isAvailable() {
        return !lifecycle.isClosed() && topology.isAvailable();
    }

    @Override
    public void close(Duration drainTimeout) {
        lifecycle.close(drainTimeout);
    }

    private <T> T call(Supplier<T> operation) {
        lifecycle.enter();
        try {
            return operation.get();
        } finally {
            lifecycle.leave();
        }
    }

    private void run(Runnable operation) {
        call(() -> {
            operation.run();
            return true;
        });
    }
}
