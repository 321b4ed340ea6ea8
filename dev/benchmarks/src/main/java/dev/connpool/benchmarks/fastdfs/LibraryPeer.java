package dev.connpool.benchmarks.fastdfs;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Objects;
import org.csource.common.MyException;
import org.csource.fastdfs.ClientGlobal;
import org.csource.fastdfs.ProtoCommon;
import org.csource.fastdfs.StorageClient1;
import org.csource.fastdfs.StorageServer;
import org.csource.fastdfs.pool.Connection;

/** fastdfs-client-java with its own pool, and a new client for each call, since one is not thread-safe. */
final class LibraryPeer implements Peer {
    private final Servers servers;

    LibraryPeer(Servers servers) throws IOException, MyException {
        this.servers = servers;
        ClientGlobal.initByTrackers(servers.tracker().toString());
    }

    StorageClient1 client() {
        return servers.isProxied() ? new Proxied() : new StorageClient1();
    }

    @Override
    public String name() {
        return "library";
    }

    @Override
    public String upload(byte[] bytes) throws IOException, MyException {
        return Objects.requireNonNull(client().upload_file1(bytes, "bin", null));
    }

    @Override
    public String upload(Path file) throws IOException, MyException {
        return Objects.requireNonNull(client().upload_file1(file.toString(), null, null));
    }

    @Override
    public byte[] download(String id) throws IOException, MyException {
        return client().download_file1(id);
    }

    @Override
    public long download(String id, OutputStream out) throws IOException, MyException {
        long[] total = {0};
        check(client().download_file1(id, (size, data, count) -> {
            try {
                out.write(data, 0, count);
                total[0] += count;
                return 0;
            } catch (IOException e) {
                return ProtoCommon.ERR_NO_EIO;
            }
        }));
        return total[0];
    }

    @Override
    public void download(String id, Path target) throws IOException, MyException {
        check(client().download_file1(id, target.toString()));
    }

    static void check(int status) throws IOException {
        if (status != 0) {
            throw new IOException("status " + status);
        }
    }

    /** The proxy does not acknowledge at once as a current storage does, so each upload would stall for 44 ms. */
    private static Connection withoutDelay(Connection connection) throws IOException {
        try {
            Field socket = Connection.class.getDeclaredField("sock");
            socket.setAccessible(true);
            ((Socket) socket.get(connection)).setTcpNoDelay(true);
            return connection;
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the library has changed", e);
        }
    }

    /** Asks the tracker as usual, and then dials the proxy: the library has no address map. */
    private final class Proxied extends StorageClient1 {
        @Override
        protected boolean newWritableStorageConnection(String group) throws IOException, MyException {
            return super.newWritableStorageConnection(group) && redirect();
        }

        @Override
        protected boolean newReadableStorageConnection(String group, String path) throws IOException, MyException {
            return super.newReadableStorageConnection(group, path) && redirect();
        }

        @Override
        protected boolean newUpdatableStorageConnection(String group, String path) throws IOException, MyException {
            return super.newUpdatableStorageConnection(group, path) && redirect();
        }

        private boolean redirect() throws IOException {
            storageServer =
                    new StorageServer(
                            servers.storage().host(), servers.storage().port(), storageServer.getStorePathIndex()) {
                        @Override
                        public Connection getConnection() throws IOException, MyException {
                            return withoutDelay(super.getConnection());
                        }
                    };
            return true;
        }
    }
}
