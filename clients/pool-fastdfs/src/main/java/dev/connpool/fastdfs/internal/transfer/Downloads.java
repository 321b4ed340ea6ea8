package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.DownloadOptions;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.Names;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Route;
import dev.connpool.fastdfs.internal.routing.Router;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The places that a {@link Download} can go to. */
public final class Downloads {
    private static final int COPY_BUFFER = 64 * 1024;

    private final Router router;
    private final Connections connections;
    private final Verifier verifier;
    private final long maxInMemory;
    private final Bottlenecks bottlenecks = new Bottlenecks();

    public Downloads(Router router, Connections connections, Verifier verifier, long maxInMemory) {
        this.router = router;
        this.connections = connections;
        this.verifier = verifier;
        this.maxInMemory = maxInMemory;
    }

    public byte[] toBytes(OperationContext call, FileId id, DownloadOptions options) {
        try (Download download = new Download(router, verifier, call, id, options, true)) {
            download.start();
            byte[] bytes = allocate(call, download.length());
            for (ByteBuffer chunk; (chunk = download.next()) != null; ) {
                if (bytes.length != download.length()) {
                    bytes = allocate(call, download.length());
                }
                chunk.get(bytes, (int) download.position() - chunk.remaining(), chunk.remaining());
            }
            return download.length() == 0 ? new byte[0] : bytes;
        }
    }

    public long toStream(OperationContext call, FileId id, DownloadOptions options, OutputStream out) {
        try (Download download = new Download(router, verifier, call, id, options, false)) {
            download.start();
            byte[] buffer = new byte[(int) Math.max(1, Math.min(download.length(), COPY_BUFFER))];
            for (ByteBuffer chunk; (chunk = download.next()) != null; ) {
                while (chunk.hasRemaining()) {
                    int count = Math.min(chunk.remaining(), buffer.length);
                    chunk.get(buffer, 0, count);
                    out.write(buffer, 0, count);
                }
            }
            return download.length();
        } catch (IOException e) {
            throw call.local("cannot write to the output stream", e);
        }
    }

    public long toFile(OperationContext call, FileId id, DownloadOptions options, Path target) {
        try (Download download = new Download(router, verifier, call, id, options, true)) {
            LocalFile file = LocalFile.at(target);
            if (file.isOfAnotherKind()) {
                throw call.badRequest("the target " + Names.quote(target.toString()) + " is not a regular file");
            }
            List<Route> replicas = replicasToShare(call, id, options);
            if (replicas.size() < 2) {
                download.start();
                return file.write(channel -> fill(channel, id, download, 0));
            }
            return file.write(channel -> {
                ParallelDownload parallel =
                        new ParallelDownload(router, connections, call, id, replicas, options.progress(), channel);
                if (parallel.run()) {
                    bottlenecks.record(id.group(), FileNames.size(id), parallel.chunks());
                    return FileNames.size(id);
                }
                download.start();
                return fill(channel, id, download, channel.size());
            });
        } catch (IOException e) {
            throw call.local("cannot write " + Names.quote(target.toString()), e);
        }
    }

    /** Runs {@code onEnd} once, when the stream ends, fails or is closed. */
    public InputStream open(OperationContext call, FileId id, DownloadOptions options, Runnable onEnd) {
        Download download = new Download(router, verifier, call, id, options, false);
        try {
            download.start();
        } catch (Throwable e) {
            download.close();
            throw e;
        }
        call.endObservation();
        return new DownloadStream(download, onEnd);
    }

    /** The replicas to share this download between. With fewer than two, it is not to be shared. */
    private List<Route> replicasToShare(OperationContext call, FileId id, DownloadOptions options) {
        long size = FileNames.size(id);
        boolean isShared = id.kind() == FileId.Kind.ORDINARY
                && size >= ParallelDownload.LEAST_SIZE
                && options.offset() == 0
                && options.length() >= size
                && verifier.expectsStandardCrc(id.group())
                && !bottlenecks.isLocal(id.group());
        List<Route> replicas = new ArrayList<>(isShared ? router.responsiveHolders(call, id) : List.of());
        Collections.shuffle(replicas);
        return replicas.subList(0, Math.min(replicas.size(), ParallelDownload.mostReplicas(size)));
    }

    /** Writes the download over the file's {@code oldSize} bytes, and returns its length. */
    private long fill(FileChannel channel, FileId id, Download download, long oldSize) throws IOException {
        long size = oldSize;
        long chunks = 0;
        for (ByteBuffer chunk; (chunk = download.next()) != null; chunks++) {
            while (chunk.hasRemaining()) {
                channel.write(chunk, download.position() - chunk.remaining());
            }
            size = Math.max(size, download.position());
        }
        download.close();
        bottlenecks.record(id.group(), download.length(), chunks);
        if (size > download.length()) {
            channel.truncate(download.length());
        }
        return download.length();
    }

    private byte[] allocate(OperationContext call, long length) {
        if (length > maxInMemory) {
            throw call.badRequest("its " + length + " bytes are over the limit of " + maxInMemory
                    + " for a byte array: " + "download it to a path or a stream, or raise max-in-memory");
        }
        return new byte[(int) length];
    }
}
