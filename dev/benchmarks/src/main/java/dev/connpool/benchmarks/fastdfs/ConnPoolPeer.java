package dev.connpool.benchmarks.fastdfs;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;

/** This project's client on its defaults. It is public for {@link EarlierBuild}, and keeps to the API of 0.1.0. */
public final class ConnPoolPeer implements Peer {
    final FastDfsClient files;

    private final String name;

    /** Connects at once. */
    public ConnPoolPeer(String name, String trackers, Map<String, String> addressMap) {
        this.name = name;
        files = FastDfsClient.builder()
                .trackers(trackers)
                .addressMap(addressMap)
                .webUrl("http://files.example.com")
                .secretKey("secret")
                .build();
    }

    static ConnPoolPeer of(Servers servers) {
        return new ConnPoolPeer("ConnPool", servers.tracker().toString(), servers.addressMap());
    }

    @Override
    public String name() {
        return name;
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
