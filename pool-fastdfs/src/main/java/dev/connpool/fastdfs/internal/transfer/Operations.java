package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.core.CallObserver;
import dev.connpool.fastdfs.DownloadOptions;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.FileInfo;
import dev.connpool.fastdfs.GroupInfo;
import dev.connpool.fastdfs.Replica;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.UploadOptions;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.Names;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Cluster;
import dev.connpool.fastdfs.internal.routing.ReadPlan;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Each operation in its fullest form, as one observed call. */
public final class Operations {
    private final String name;
    private final Cluster cluster;
    private final Downloads downloads;
    private final Updates updates;
    private final Charset charset;
    private final CallObserver observer;

    public Operations(String name, Cluster cluster, long maxInMemory, Charset charset, CallObserver observer) {
        this.name = name;
        this.cluster = cluster;
        this.downloads = new Downloads(cluster, maxInMemory);
        this.updates = new Updates(cluster);
        this.charset = charset;
        this.observer = observer;
    }

    public FileId upload(ContentSource content, UploadOptions options, boolean appender) {
        return call("upload", null, call -> updates.upload(call, content, options, charset, appender));
    }

    public FileId uploadSlave(FileId master, String prefix, ContentSource content, UploadOptions options) {
        return call("upload", master, call -> updates.uploadSlave(call, master, prefix, content, options, charset));
    }

    public byte[] download(FileId id, DownloadOptions options) {
        return call("download", id, call -> downloads.toBytes(call, id, options));
    }

    public long download(FileId id, Path target, DownloadOptions options) {
        return call("download", id, call -> downloads.toFile(call, id, options, target));
    }

    public long download(FileId id, OutputStream out, DownloadOptions options) {
        return call("download", id, call -> downloads.toStream(call, id, options, out));
    }

    public InputStream open(FileId id, DownloadOptions options, Runnable onEnd) {
        return call("download", id, call -> downloads.open(call, id, options, onEnd));
    }

    public void delete(FileId id) {
        run("delete", id, call -> updates.delete(call, id));
    }

    public boolean exists(FileId id) {
        return call("exists", id, call -> {
            try {
                ReadPlan.forExistence(cluster, call, id)
                        .run(connection -> connection.storage().info(id));
                return true;
            } catch (FastDfsException.NotFound e) {
                return false;
            }
        });
    }

    public FileInfo info(FileId id) {
        return read("info", id, connection -> connection.storage().info(id));
    }

    public Map<String, String> metadata(FileId id) {
        return call(
                "metadata",
                id,
                call -> Metadata.decode(
                        ReadPlan.forMetadata(cluster, call, id)
                                .run(connection -> connection.storage().metadata(id)),
                        charset));
    }

    public void setMetadata(FileId id, Map<String, String> metadata, boolean merge) {
        run(
                "set-metadata",
                id,
                call -> updates.setMetadata(call, id, Metadata.encode(Metadata.copyOf(metadata), charset), merge));
    }

    public void append(FileId id, ContentSource content) {
        run("append", id, call -> updates.append(call, id, content));
    }

    public void modify(FileId id, long offset, ContentSource content) {
        run("modify", id, call -> updates.modify(call, id, offset, content));
    }

    public void truncate(FileId id, long size) {
        run("truncate", id, call -> updates.truncate(call, id, size));
    }

    public FileId regenerate(FileId id) {
        return call("regenerate", id, call -> updates.regenerate(call, id));
    }

    public List<Replica> checkReplicas(FileId id) {
        return call("check-replicas", id, call -> new ReplicaCheck(cluster, call, id).run());
    }

    public List<GroupInfo> groups() {
        return call("groups", null, cluster::groups);
    }

    public List<StorageInfo> storages(String group) {
        return call(
                "storages",
                null,
                call -> cluster.list(call, Names.group(group))
                        .orElseThrow(() -> call.badRequest("the tracker knows no group " + group))
                        .storages());
    }

    /** Runs an exchange on a storage that has the file as it now is. */
    public <T> T read(String operation, FileId id, Connections.Exchange<T> exchange) {
        return call(operation, id, call -> ReadPlan.forState(cluster, call, id).run(exchange));
    }

    private void run(String operation, FileId file, Consumer<OperationContext> work) {
        call(operation, file, call -> {
            work.accept(call);
            return true;
        });
    }

    private <T> T call(String operation, @Nullable FileId file, Function<OperationContext, T> work) {
        try (CallObserver.Call observation = observer.start(name, operation)) {
            try {
                OperationContext call = new OperationContext(operation, file, observation);
                call.checkInterrupt(null);
                return work.apply(call);
            } catch (Throwable e) {
                observation.failed(e);
                throw e;
            }
        }
    }
}
