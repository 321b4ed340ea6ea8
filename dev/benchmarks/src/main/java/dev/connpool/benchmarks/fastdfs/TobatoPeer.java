package dev.connpool.benchmarks.fastdfs;

import com.github.tobato.fastdfs.domain.conn.ConnectionPoolConfig;
import com.github.tobato.fastdfs.domain.conn.FdfsConnectionManager;
import com.github.tobato.fastdfs.domain.conn.FdfsConnectionPool;
import com.github.tobato.fastdfs.domain.conn.PooledConnectionFactory;
import com.github.tobato.fastdfs.domain.conn.TrackerConnectionManager;
import com.github.tobato.fastdfs.domain.proto.FdfsCommand;
import com.github.tobato.fastdfs.domain.proto.storage.DownloadByteArray;
import com.github.tobato.fastdfs.service.DefaultGenerateStorageClient;
import com.github.tobato.fastdfs.service.DefaultTrackerClient;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** The tobato client on its default pool, wired by hand as Spring would wire it. */
final class TobatoPeer implements Peer {
    private final DefaultGenerateStorageClient client = new DefaultGenerateStorageClient();
    private final FdfsConnectionPool pool;

    TobatoPeer(Servers servers) throws ReflectiveOperationException {
        PooledConnectionFactory factory = new PooledConnectionFactory();
        factory.setSoTimeout(30_000);
        factory.setConnectTimeout(2_000);
        pool = new FdfsConnectionPool(factory, new ConnectionPoolConfig());

        TrackerConnectionManager trackers = new TrackerConnectionManager(pool);
        trackers.setTrackerList(List.of(servers.tracker().toString()));
        trackers.initTracker();
        DefaultTrackerClient tracker = new DefaultTrackerClient();
        Field injected = DefaultTrackerClient.class.getDeclaredField("trackerConnectionManager");
        injected.setAccessible(true);
        injected.set(tracker, trackers);

        InetSocketAddress storage = new InetSocketAddress(
                servers.storage().host(), servers.storage().port());
        client.setTrackerClientService(tracker);
        client.setConnectionManager(new FdfsConnectionManager(pool) {
            @Override
            public <T> T executeFdfsCmd(InetSocketAddress advertised, FdfsCommand<T> command) {
                return super.executeFdfsCmd(storage, command);
            }
        });
    }

    @Override
    public String name() {
        return "tobato";
    }

    @Override
    public String upload(byte[] bytes) {
        return client.uploadFile(null, new ByteArrayInputStream(bytes), bytes.length, "bin")
                .getFullPath();
    }

    @Override
    public String upload(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return client.uploadFile(null, in, Files.size(file), "bin").getFullPath();
        }
    }

    @Override
    public byte[] download(String id) {
        return client.downloadFile(Peer.group(id), Peer.path(id), new DownloadByteArray());
    }

    @Override
    public long download(String id, OutputStream out) {
        return client.downloadFile(Peer.group(id), Peer.path(id), in -> in.transferTo(out));
    }

    @Override
    public void download(String id, Path target) {
        client.downloadFile(
                Peer.group(id), Peer.path(id), in -> Files.copy(in, target, StandardCopyOption.REPLACE_EXISTING));
    }

    @Override
    public void close() {
        pool.close();
    }
}
