package dev.connpool.benchmarks.sample;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * The floor: the least that can stand between {@link FileApi} and FastDFS. It has no framework, knows where the file
 * lies in a request without parsing it, and keeps neither names nor a list. With a spool folder, it writes each upload
 * to disk before it sends it on, as the sample must so that a slow sender holds no pooled connection.
 */
final class BareRelay implements AutoCloseable {
    private static final String LENGTH = "Content-Length: ";

    private final ServerSocket server = new ServerSocket(0, 64, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<FileId, Long> sizes = new ConcurrentHashMap<>();
    private final FastDfsClient client;
    private final @Nullable Path spool;

    BareRelay(FastDfsClient client, @Nullable Path spool) throws IOException {
        this.client = client;
        this.spool = spool;
        threads.execute(this::acceptAndServe);
    }

    FileApi api() {
        return new FileApi(server.getLocalPort());
    }

    @Override
    public void close() throws IOException {
        server.close();
        threads.shutdown();
    }

    private void acceptAndServe() {
        try (Socket socket = server.accept()) {
            threads.execute(this::acceptAndServe);
            socket.setTcpNoDelay(true);
            var in = new BufferedInputStream(socket.getInputStream());
            var out = new BufferedOutputStream(socket.getOutputStream());
            while (true) {
                answer(in, out);
                out.flush();
            }
        } catch (IOException closed) {
            // The caller or the relay has finished.
        }
    }

    private void answer(InputStream in, OutputStream out) throws IOException {
        String[] request = line(in).split(" ", 3);
        long length = 0;
        for (String header = line(in); !header.isEmpty(); header = line(in)) {
            if (header.startsWith(LENGTH)) {
                length = Long.parseLong(header.substring(LENGTH.length()));
            }
        }
        if (request[0].equals("POST")) {
            long size = length - FileApi.OPENING.length - FileApi.CLOSING.length;
            in.skipNBytes(FileApi.OPENING.length);
            FileId id = store(new Slice(in, size), size);
            in.skipNBytes(FileApi.CLOSING.length);
            sizes.put(id, size);
            head(out, "201 Created\r\nLocation: /files/" + id, 0);
            return;
        }
        FileId id = FileId.parse(request[1].substring("/files/".length()));
        if (request[0].equals("GET")) {
            head(out, "200 OK", sizes.getOrDefault(id, 0L));
            client.download(id, out);
        } else {
            client.delete(id);
            sizes.remove(id);
            head(out, "204 No Content", 0);
        }
    }

    private FileId store(InputStream content, long size) throws IOException {
        if (spool == null) {
            return client.upload(content, size, "bin");
        }
        Path file = Files.createTempFile(spool, "upload", ".bin");
        try {
            try (OutputStream out = Files.newOutputStream(file)) {
                FileApi.copy(content, out, size);
            }
            return client.upload(file);
        } finally {
            Files.delete(file);
        }
    }

    private static void head(OutputStream out, String status, long length) throws IOException {
        out.write(("HTTP/1.1 " + status + "\r\n" + LENGTH + length + "\r\n\r\n").getBytes(ISO_8859_1));
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    /** The next bytes of a stream, for a reader that takes them in blocks. */
    private static final class Slice extends FilterInputStream {
        private long left;

        Slice(InputStream in, long length) {
            super(in);
            left = length;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            int count = left == 0 ? -1 : in.read(bytes, offset, (int) Math.min(length, left));
            left -= Math.max(count, 0);
            return count;
        }
    }
}
