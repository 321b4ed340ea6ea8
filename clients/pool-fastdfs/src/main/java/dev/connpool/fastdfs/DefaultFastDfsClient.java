package dev.connpool.fastdfs;

import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.client.Exchange;
import dev.connpool.core.CallObserver;
import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.fastdfs.internal.library.LibraryClient;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.Names;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Cluster;
import dev.connpool.fastdfs.internal.routing.ReadPlan;
import dev.connpool.fastdfs.internal.routing.TopologyRefresher;
import dev.connpool.fastdfs.internal.transfer.Downloads;
import dev.connpool.fastdfs.internal.transfer.OpenStreams;
import dev.connpool.fastdfs.internal.transfer.ReplicaCheck;
import dev.connpool.fastdfs.internal.transfer.Updates;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The client that the builder makes. It checks the arguments of each call, admits it, and shows it to the observer. */
final class DefaultFastDfsClient extends ForwardingPoolOwner implements FastDfsClient {
    private final Parts parts;
    private final Cluster cluster;
    private final Downloads downloads;
    private final Updates updates;
    private final Lifecycle lifecycle;
    private final Charset charset;

    /** Whether this is the view for the calls within an {@link #execute}, which closing lets finish. */
    private final boolean isNested;

    record Parts(
            Cluster cluster,
            Downloads downloads,
            OpenStreams streams,
            TopologyRefresher topology,
            Lifecycle lifecycle,
            CallObserver observer,
            WebUrls urls,
            Charset charset) {}

    DefaultFastDfsClient(Parts parts, boolean isNested) {
        super(parts.cluster().connections.pools);
        this.parts = parts;
        this.cluster = parts.cluster();
        this.downloads = parts.downloads();
        this.updates = new Updates(cluster);
        this.lifecycle = parts.lifecycle();
        this.charset = parts.charset();
        this.isNested = isNested;
    }

    @Override
    public FileId upload(Content content, UploadOptions options) {
        return upload(content, options, false);
    }

    @Override
    public FileId uploadAppender(Content content, UploadOptions options) {
        return upload(content, options, true);
    }

    private FileId upload(Content content, UploadOptions options, boolean appender) {
        notNull(content, "content");
        notNull(options, "options");
        return call("upload", null, call -> updates.upload(call, content.source, options, charset, appender));
    }

    @Override
    public FileId uploadSlave(FileId master, String prefix, Content content, UploadOptions options) {
        notNull(master, "master");
        notNull(prefix, "prefix");
        notNull(content, "content");
        notNull(options, "options");
        return call(
                "upload", master, call -> updates.uploadSlave(call, master, prefix, content.source, options, charset));
    }

    @Override
    public byte[] download(FileId id, DownloadOptions options) {
        notNull(options, "options");
        return call("download", notNull(id, "id"), call -> downloads.toBytes(call, id, options));
    }

    @Override
    public long download(FileId id, Path target, DownloadOptions options) {
        notNull(target, "target");
        notNull(options, "options");
        return call("download", notNull(id, "id"), call -> downloads.toFile(call, id, options, target));
    }

    @Override
    public long download(FileId id, OutputStream out, DownloadOptions options) {
        notNull(out, "out");
        notNull(options, "options");
        return call("download", notNull(id, "id"), call -> downloads.toStream(call, id, options, out));
    }

    @Override
    public InputStream open(FileId id, DownloadOptions options) {
        notNull(options, "options");
        // The stream counts as a call in flight until it ends.
        return call(
                "download",
                notNull(id, "id"),
                call -> parts.streams().track(id, untrack -> {
                    lifecycle.enter(true);
                    try {
                        return downloads.open(call, id, options, () -> {
                            untrack.run();
                            lifecycle.leave();
                        });
                    } catch (Throwable e) {
                        lifecycle.leave();
                        throw e;
                    }
                }));
    }

    @Override
    public void delete(FileId id) {
        change("delete", id, call -> updates.delete(call, id));
    }

    @Override
    public boolean exists(FileId id) {
        return call("exists", notNull(id, "id"), call -> {
            try {
                ReadPlan.forExistence(cluster, call, id)
                        .run(connection -> connection.storage().info(id));
                return true;
            } catch (FastDfsException.NotFound e) {
                return false;
            }
        });
    }

    @Override
    public FileInfo info(FileId id) {
        return info(notNull(id, "id"), connection -> connection.storage().info(id));
    }

    private FileInfo info(FileId id, Exchange<FastDfsConnection, FileInfo> question) {
        return call("info", id, call -> ReadPlan.forState(cluster, call, id).run(question));
    }

    @Override
    public Map<String, String> metadata(FileId id) {
        byte[] encoded = call(
                "metadata",
                notNull(id, "id"),
                call -> ReadPlan.forMetadata(cluster, call, id)
                        .run(connection -> connection.storage().metadata(id)));
        return Metadata.decode(encoded, charset);
    }

    @Override
    public void setMetadata(FileId id, Map<String, String> metadata) {
        setMetadata(id, Metadata.copyOf(metadata), false);
    }

    @Override
    public void mergeMetadata(FileId id, Map<String, String> metadata) {
        setMetadata(id, Metadata.copyOf(metadata), true);
    }

    private void setMetadata(FileId id, Map<String, String> metadata, boolean merge) {
        change("set-metadata", id, call -> updates.setMetadata(call, id, Metadata.encode(metadata, charset), merge));
    }

    @Override
    public void append(FileId id, Content content) {
        notNull(content, "content");
        change("append", id, call -> updates.append(call, id, content.source));
    }

    @Override
    public void modify(FileId id, long offset, Content content) {
        notNull(content, "content");
        change("modify", id, call -> updates.modify(call, id, offset, content.source));
    }

    @Override
    public void truncate(FileId id, long size) {
        change("truncate", id, call -> updates.truncate(call, id, size));
    }

    @Override
    public FileId regenerate(FileId id) {
        return call("regenerate", notNull(id, "id"), call -> updates.regenerate(call, id));
    }

    @Override
    public List<Replica> checkReplicas(FileId id) {
        return call("check-replicas", notNull(id, "id"), call -> new ReplicaCheck(cluster, call, id).run());
    }

    @Override
    public List<GroupInfo> groups() {
        return call("groups", null, cluster::groups);
    }

    @Override
    public List<StorageInfo> storages(String group) {
        notNull(group, "group");
        return call(
                "storages",
                null,
                call -> cluster.list(call, Names.group(group))
                        .orElseThrow(() -> call.badRequest("the tracker knows no group " + group))
                        .storages());
    }

    @Override
    public URI url(FileId id, Instant issued) {
        return parts.urls().url(notNull(id, "id"), notNull(issued, "issued"));
    }

    @Override
    public <R extends @Nullable Object, E extends Exception> R execute(StorageClientCallback<R, E> callback) throws E {
        notNull(callback, "callback");
        DefaultFastDfsClient nested = new DefaultFastDfsClient(parts, true);
        LibraryClient storage = new LibraryClient(
                nested,
                Content::new,
                id -> nested.info(id, connection -> connection.storage().infoWithCrc(id)));
        lifecycle.enter(isNested);
        try {
            return callback.call(storage);
        } finally {
            storage.invalidate();
            lifecycle.leave();
        }
    }

    @Override
    public List<ServerHealth> servers() {
        return parts.topology().servers();
    }

    @Override
    public boolean isAvailable() {
        return !lifecycle.isClosed() && parts.topology().isAvailable();
    }

    @Override
    public CompletableFuture<Void> suspend() {
        return lifecycle.suspend();
    }

    @Override
    public CompletableFuture<Void> resume() {
        return lifecycle.resume();
    }

    @Override
    public void close(Duration drainTimeout) {
        lifecycle.close(drainTimeout);
    }

    @Override
    public CompletableFuture<Void> closeAsync(Duration drainTimeout) {
        return lifecycle.closeAsync(drainTimeout);
    }

    private void change(String operation, FileId id, Consumer<OperationContext> work) {
        call(operation, notNull(id, "id"), call -> {
            work.accept(call);
            return true;
        });
    }

    private <T> T call(String operation, @Nullable FileId file, Function<OperationContext, T> work) {
        lifecycle.enter(isNested);
        try (CallObserver.Call observation = parts.observer().start(name(), operation)) {
            try {
                OperationContext call = new OperationContext(operation, file, observation);
                call.checkInterrupt(null);
                return work.apply(call);
            } catch (Throwable e) {
                observation.failed(e);
                throw e;
            }
        } finally {
            lifecycle.leave();
        }
    }
}
