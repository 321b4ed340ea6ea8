package dev.connpool.fastdfs;

import static dev.connpool.client.Arguments.notNull;

import dev.connpool.core.CallObserver;
import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.PoolOwner;
import dev.connpool.fastdfs.internal.library.LibraryClient;
import dev.connpool.fastdfs.internal.protocol.Exchange;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.Names;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Groups;
import dev.connpool.fastdfs.internal.routing.ReadPlan;
import dev.connpool.fastdfs.internal.routing.Router;
import dev.connpool.fastdfs.internal.routing.TopologyRefresher;
import dev.connpool.fastdfs.internal.routing.Trackers;
import dev.connpool.fastdfs.internal.transfer.Downloads;
import dev.connpool.fastdfs.internal.transfer.OpenStreams;
import dev.connpool.fastdfs.internal.transfer.ReplicaCheck;
import dev.connpool.fastdfs.internal.transfer.Updates;
import java.io.IOException;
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
import org.jspecify.annotations.Nullable;

/** The client that the builder makes. It checks the arguments of each call, admits it, and shows it to the observer. */
final class DefaultFastDfsClient extends ForwardingPoolOwner implements FastDfsClient {
    private final Parts parts;

    /** Whether this is the view for the calls within an {@link #execute}, which closing lets finish. */
    private final boolean isNested;

    record Parts(
            PoolOwner pools,
            Router router,
            Trackers trackers,
            Groups groups,
            Verifier verifier,
            Downloads downloads,
            Updates updates,
            OpenStreams streams,
            TopologyRefresher topology,
            Lifecycle lifecycle,
            CallObserver observer,
            WebUrls urls,
            Charset charset) {}

    DefaultFastDfsClient(Parts parts, boolean isNested) {
        super(parts.pools);
        this.parts = parts;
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
        return call(
                "upload", null, call -> parts.updates.upload(call, content.source, options, parts.charset, appender));
    }

    @Override
    public FileId uploadSlave(FileId master, String prefix, Content content, UploadOptions options) {
        notNull(master, "master");
        notNull(prefix, "prefix");
        notNull(content, "content");
        notNull(options, "options");
        return call(
                "upload",
                master,
                call -> parts.updates.uploadSlave(call, master, prefix, content.source, options, parts.charset));
    }

    @Override
    public byte[] download(FileId id, DownloadOptions options) {
        notNull(options, "options");
        return call("download", notNull(id, "id"), call -> parts.downloads.toBytes(call, id, options));
    }

    @Override
    public long download(FileId id, Path target, DownloadOptions options) {
        notNull(target, "target");
        notNull(options, "options");
        return call("download", notNull(id, "id"), call -> parts.downloads.toFile(call, id, options, target));
    }

    @Override
    public long download(FileId id, OutputStream out, DownloadOptions options) {
        notNull(out, "out");
        notNull(options, "options");
        return call("download", notNull(id, "id"), call -> parts.downloads.toStream(call, id, options, out));
    }

    @Override
    public InputStream open(FileId id, DownloadOptions options) {
        notNull(options, "options");
        // The stream counts as a call in flight until it ends.
        return call(
                "download",
                notNull(id, "id"),
                call -> parts.streams.track(id, untrack -> {
                    parts.lifecycle.enter(true);
                    try {
                        return parts.downloads.open(call, id, options, () -> {
                            untrack.run();
                            parts.lifecycle.leave();
                        });
                    } catch (Throwable e) {
                        parts.lifecycle.leave();
                        throw e;
                    }
                }));
    }

    @Override
    public void delete(FileId id) {
        change("delete", id, call -> parts.updates.delete(call, id));
    }

    @Override
    public boolean exists(FileId id) {
        return call("exists", notNull(id, "id"), call -> {
            try {
                parts.router.locate(call, id);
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
        return call(
                "info",
                id,
                call -> parts.router
                        .read(call, id, ReadPlan.Subject.SIZE_AND_TIME)
                        .ask(question));
    }

    @Override
    public Map<String, String> metadata(FileId id) {
        byte[] encoded = call(
                "metadata",
                notNull(id, "id"),
                call -> parts.router
                        .read(call, id, ReadPlan.Subject.METADATA)
                        .ask(connection -> connection.storage().metadata(id)));
        return Metadata.decode(encoded, parts.charset);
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
        change(
                "set-metadata",
                id,
                call -> parts.updates.setMetadata(call, id, Metadata.encode(metadata, parts.charset), merge));
    }

    @Override
    public void append(FileId id, Content content) {
        notNull(content, "content");
        change("append", id, call -> parts.updates.append(call, id, content.source));
    }

    @Override
    public void modify(FileId id, long offset, Content content) {
        notNull(content, "content");
        change("modify", id, call -> parts.updates.modify(call, id, offset, content.source));
    }

    @Override
    public void truncate(FileId id, long size) {
        change("truncate", id, call -> parts.updates.truncate(call, id, size));
    }

    @Override
    public FileId regenerate(FileId id) {
        return call("regenerate", notNull(id, "id"), call -> parts.updates.regenerate(call, id));
    }

    @Override
    public List<Replica> checkReplicas(FileId id) {
        return call(
                "check-replicas",
                notNull(id, "id"),
                call -> new ReplicaCheck(parts.router, parts.verifier, call, id).run());
    }

    @Override
    public List<GroupInfo> groups() {
        return call("groups", null, parts.trackers::groups);
    }

    @Override
    public List<StorageInfo> storages(String group) {
        notNull(group, "group");
        return call("storages", null, call -> {
            List<StorageInfo> storages =
                    parts.groups.list(call, Names.group(group), true).storages();
            if (storages.isEmpty()) {
                throw call.badRequest("the tracker knows no group " + group);
            }
            return storages;
        });
    }

    @Override
    public URI url(FileId id, Instant issued) {
        return parts.urls.url(notNull(id, "id"), notNull(issued, "issued"));
    }

    @Override
    public <R extends @Nullable Object, E extends Exception> R execute(StorageClientCallback<R, E> callback) throws E {
        notNull(callback, "callback");
        DefaultFastDfsClient nested = new DefaultFastDfsClient(parts, true);
        LibraryClient storage = new LibraryClient(
                nested,
                Content::new,
                id -> nested.info(id, connection -> connection.storage().infoWithCrc(id)));
        parts.lifecycle.enter(isNested);
        try {
            return callback.call(storage);
        } finally {
            storage.invalidate();
            parts.lifecycle.leave();
        }
    }

    @Override
    public List<ServerHealth> servers() {
        return parts.topology.servers();
    }

    @Override
    public boolean isAvailable() {
        return !parts.lifecycle.isClosed() && parts.topology.isAvailable();
    }

    @Override
    public CompletableFuture<Void> suspend() {
        return parts.lifecycle.suspend();
    }

    @Override
    public CompletableFuture<Void> resume() {
        return parts.lifecycle.resume();
    }

    @Override
    public void close(Duration drainTimeout) {
        parts.lifecycle.close(drainTimeout);
    }

    @Override
    public CompletableFuture<Void> closeAsync(Duration drainTimeout) {
        return parts.lifecycle.closeAsync(drainTimeout);
    }

    private void change(String operation, FileId id, Consumer<OperationContext> work) {
        call(operation, notNull(id, "id"), call -> {
            work.accept(call);
            return true;
        });
    }

    private <T> T call(String operation, @Nullable FileId file, Exchange<OperationContext, T> work) {
        parts.lifecycle.enter(isNested);
        try (CallObserver.Call observation = parts.observer.start(name(), operation)) {
            OperationContext call = new OperationContext(operation, file, observation);
            try {
                call.checkInterrupt(null);
                if (file != null) {
                    parts.verifier.masters.note(file);
                }
                return work.run(call);
            } catch (IOException e) {
                FastDfsException typed = call.unavailable(OperationContext.describe(e), e.getCause());
                observation.failed(typed);
                throw typed;
            } catch (Throwable e) {
                observation.failed(e);
                throw e;
            }
        } finally {
            parts.lifecycle.leave();
        }
    }
}
