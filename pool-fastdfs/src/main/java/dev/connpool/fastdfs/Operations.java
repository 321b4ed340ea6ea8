package dev.connpool.fastdfs;

import dev.connpool.core.CallObserver;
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
final class Operations {
    private final String name;
    private final Cluster cluster;
    private final Downloads downloads;
    private final Updates updates;
    private final Charset charset;
    private final CallObserver observer;

    Operations(String name, Cluster cluster, long maxInMemory, Charset charset, CallObserver observer) {
        this.name = name;
        this.cluster = cluster;
        this.downloads = new Downloads(cluster, maxInMemory);
        this.updates = new Updates(cluster);
        this.charset = charset;
        this.observer = observer;
    }

    FileId upload(Content content, UploadOptions options, boolean appender) {
        return call("upload", null, call -> updates.upload(call, content, options, charset, appender));
    }

    FileId uploadSlave(FileId master, String prefix, Content content, UploadOptions options) {
        return call("upload", master, call -> updates.uploadSlave(call, master, prefix, content, options, charset));
    }

    byte[] download(FileId id, DownloadOptions options) {
        return call("download", id, call -> downloads.toBytes(call, id, options));
    }

    long download(FileId id, Path target, DownloadOptions options) {
        return call("download", id, call -> downloads.toFile(call, id, options, target));
    }

    long download(FileId id, OutputStream out, DownloadOptions options) {
        return call("download", id, call -> downloads.toStream(call, id, options, out));
    }

    InputStream open(FileId id, DownloadOptions options, Runnable onEnd) {
        return call("download", id, call -> downloads.open(call, id, options, onEnd));
    }

    void delete(FileId id) {
        run("delete", id, call -> updates.delete(call, id));
    }

    boolean exists(FileId id) {
        return call("exists", id, call -> {
            try {
                ReadPlan.forExistence(cluster, call, id)
                        .run(wire -> wire.storage().info(id));
                return true;
            } catch (FastDfsException.NotFound e) {
                return false;
            }
        });
    }

    FileInfo info(FileId id) {
        return read("info", id, wire -> wire.storage().info(id));
    }

    Map<String, String> metadata(FileId id) {
        return call(
                "metadata",
                id,
                call -> Metadata.decode(
                        ReadPlan.forMetadata(cluster, call, id)
                                .run(wire -> wire.storage().metadata(id)),
                        charset));
    }

    void setMetadata(FileId id, Map<String, String> metadata, boolean merge) {
        run(
                "set-metadata",
                id,
                call -> updates.setMetadata(call, id, Metadata.encode(Metadata.copyOf(metadata), charset), merge));
    }

    void append(FileId id, Content content) {
        run("append", id, call -> updates.append(call, id, content));
    }

    void modify(FileId id, long offset, Content content) {
        run("modify", id, call -> updates.modify(call, id, offset, content));
    }

    void truncate(FileId id, long size) {
        run("truncate", id, call -> updates.truncate(call, id, size));
    }

    FileId regenerate(FileId id) {
        return call("regenerate", id, call -> updates.regenerate(call, id));
    }

    List<Replica> checkReplicas(FileId id) {
        return call("check-replicas", id, call -> new ReplicaCheck(cluster, call, id).run());
    }

    List<GroupInfo> groups() {
        return call("groups", null, cluster::groups);
    }

    List<StorageInfo> storages(String group) {
        return call(
                "storages",
                null,
                call -> cluster.list(call, Names.group(group))
                        .orElseThrow(() -> call.badRequest("the tracker knows no group " + group))
                        .storages());
    }

    /** Runs an exchange on a storage that has the file as it now is. */
    <T> T read(String operation, FileId id, Connections.Exchange<T> exchange) {
        return call(operation, id, call -> ReadPlan.forState(cluster, call, id).run(exchange));
    }

    private void run(String operation, FileId file, Consumer<Call> work) {
        call(operation, file, call -> {
            work.accept(call);
            return true;
        });
    }

    private <T> T call(String operation, @Nullable FileId file, Function<Call, T> work) {
        try (CallObserver.Call observation = observer.start(name, operation)) {
            try {
                Call call = new Call(operation, file, observation);
                call.checkInterrupt(null);
                return work.apply(call);
            } catch (Throwable e) {
                observation.failed(e);
                throw e;
            }
        }
    }
}
