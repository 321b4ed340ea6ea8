package dev.connpool.benchmarks.fastdfs;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;

/** This project's client on its defaults. */
final class ConnPoolPeer implements Peer {
    final FastDfsClient files;

    ConnPoolPeer(Servers servers) {
        files = FastDfsClient.builder()
                .trackers(servers.tracker().toString())
                .addressMap(
                        servers.isProxied()
                                ? Map.of(
                                        servers.advertised().toString(),
                                        servers.storage().toString())
                                : Map.of())
                .webUrl("http://files.example.com")
                .secretKey("secret")
                .build();
    }

    @Override
    public String name() {
        return "ConnPool";
    }

    @Override
    public String upload(byte[] bytes) {
        return files.upload(bytes, "bin").toString();
    }

    @Override
    public String upload(Path file) {
        return files.upload(file).toString();
    }

    @Override
    public byte[] download(String id) {
        return files.download(FileId.parse(id));
    }

    @Override
    public long download(String id, OutputStream out) {
        return files.download(FileId.parse(id), out);
    }

    @Override
    public void download(String id, Path target) {
        files.download(FileId.parse(id), target);
    }

    @Override
    public void close() {
        files.close();
    }
}
