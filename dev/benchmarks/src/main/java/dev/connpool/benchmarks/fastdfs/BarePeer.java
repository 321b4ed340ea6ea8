package dev.connpool.benchmarks.fastdfs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.connpool.core.ServerAddress;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The floor: blocking sockets that belong to one thread, with no pool, timeout, check or failover. It either asks the
 * tracker before each call, or never.
 */
final class BarePeer implements Peer {
    private static final int HEADER = 10;
    private static final byte[] GROUP = Arrays.copyOf("group1".getBytes(US_ASCII), 16);

    private final Servers servers;
    private final boolean asksTracker;
    private final List<Line> lines = new CopyOnWriteArrayList<>();

    @SuppressWarnings("ThreadLocalUsage") // Each instance has its own servers.
    private final ThreadLocal<Line> line = ThreadLocal.withInitial(Line::new);

    BarePeer(Servers servers, boolean asksTracker) {
        this.servers = servers;
        this.asksTracker = asksTracker;
    }

    @Override
    public String name() {
        return asksTracker ? "bare socket" : "bare, no tracker";
    }

    @Override
    public String upload(byte[] bytes) throws IOException {
        Line own = line.get();
        own.beginUpload(bytes.length);
        own.put(bytes);
        own.send(own.storage);
        return own.endUpload();
    }

    @Override
    public String upload(Path file) throws IOException {
        Line own = line.get();
        try (FileChannel in = FileChannel.open(file)) {
            long size = in.size();
            own.beginUpload(size);
            own.send(own.storage);
            for (long done = 0; done < size; ) {
                done += in.transferTo(done, size - done, own.storage);
            }
        }
        return own.endUpload();
    }

    @Override
    public byte[] download(String id) throws IOException {
        Line own = line.get();
        return own.body(own.beginDownload(id));
    }

    @Override
    public long download(String id, OutputStream out) throws IOException {
        Line own = line.get();
        long size = own.beginDownload(id);
        byte[] copy = new byte[(int) Math.min(size, 64 * 1024)];
        own.receive(own.storage, size, chunk -> {
            while (chunk.hasRemaining()) {
                int count = Math.min(copy.length, chunk.remaining());
                chunk.get(copy, 0, count);
                out.write(copy, 0, count);
            }
        });
        return size;
    }

    @Override
    public void download(String id, Path target) throws IOException {
        Line own = line.get();
        try (FileChannel out = FileChannel.open(target, CREATE, TRUNCATE_EXISTING, WRITE)) {
            own.receive(own.storage, own.beginDownload(id), chunk -> {
                while (chunk.hasRemaining()) {
                    out.write(chunk);
                }
            });
        }
    }

    /** Sends any request to the storage, and returns the reply. A field is a number of eight bytes, a text or bytes. */
    byte[] request(int command, Object... fields) throws IOException {
        List<byte[]> encoded = new ArrayList<>();
        long length = 0;
        for (Object field : fields) {
            byte[] bytes = field instanceof Number number
                    ? ByteBuffer.allocate(Long.BYTES)
                            .putLong(number.longValue())
                            .array()
                    : field instanceof String text ? text.getBytes(US_ASCII) : (byte[]) field;
            encoded.add(bytes);
            length += bytes.length;
        }
        Line own = line.get();
        own.header(command, length);
        for (byte[] bytes : encoded) {
            own.put(bytes);
        }
        own.send(own.storage);
        return own.body(own.reply(own.storage));
    }

    @Override
    public void close() throws IOException {
        for (Line own : lines) {
            own.tracker.close();
            own.storage.close();
        }
    }

    /** The server answered with an error. */
    static final class Refused extends IOException {
        private Refused(int status) {
            super("status " + status);
        }
    }

    private interface Sink {
        void take(ByteBuffer chunk) throws IOException;
    }

    private final class Line {
        final SocketChannel tracker = connect(servers.tracker());
        final SocketChannel storage = connect(servers.storage());
        final ByteBuffer buffer = ByteBuffer.allocateDirect(256 * 1024);

        Line() {
            lines.add(this);
        }

        void beginUpload(long size) throws IOException {
            ask(101, new byte[0]);
            header(11, 15 + size).put((byte) 0).putLong(size).put(Arrays.copyOf("bin".getBytes(US_ASCII), 6));
        }

        String endUpload() throws IOException {
            byte[] reply = body(reply(storage));
            return "group1/" + new String(reply, GROUP.length, reply.length - GROUP.length, US_ASCII);
        }

        void put(byte[] bytes) throws IOException {
            for (int done = 0; done < bytes.length; ) {
                if (!buffer.hasRemaining()) {
                    send(storage);
                }
                int count = Math.min(buffer.remaining(), bytes.length - done);
                buffer.put(bytes, done, count);
                done += count;
            }
        }

        byte[] body(long length) throws IOException {
            ByteBuffer bytes = ByteBuffer.allocate((int) length);
            receive(storage, length, bytes::put);
            return bytes.array();
        }

        long beginDownload(String id) throws IOException {
            byte[] path = Peer.path(id).getBytes(US_ASCII);
            byte[] name = ByteBuffer.allocate(GROUP.length + path.length)
                    .put(GROUP)
                    .put(path)
                    .array();
            ask(102, name);
            header(14, 16L + name.length).putLong(0).putLong(0).put(name);
            send(storage);
            return reply(storage);
        }

        void ask(int command, byte[] body) throws IOException {
            if (asksTracker) {
                header(command, body.length).put(body);
                send(tracker);
                receive(tracker, reply(tracker), chunk -> {});
            }
        }

        ByteBuffer header(int command, long length) {
            return buffer.clear().putLong(length).put((byte) command).put((byte) 0);
        }

        void send(SocketChannel channel) throws IOException {
            for (buffer.flip(); buffer.hasRemaining(); ) {
                channel.write(buffer);
            }
            buffer.clear();
        }

        long reply(SocketChannel channel) throws IOException {
            for (buffer.clear(); buffer.position() < HEADER; ) {
                read(channel);
            }
            long length = buffer.flip().getLong();
            if (buffer.getShort() != 100 << 8) {
                throw new Refused(buffer.get(HEADER - 1));
            }
            return length;
        }

        void receive(SocketChannel channel, long length, Sink sink) throws IOException {
            long left = length - buffer.remaining();
            sink.take(buffer);
            while (left > 0) {
                buffer.clear();
                left -= read(channel);
                sink.take(buffer.flip());
            }
        }

        private int read(SocketChannel channel) throws IOException {
            int count = channel.read(buffer);
            if (count < 0) {
                throw new EOFException();
            }
            return count;
        }

        private static SocketChannel connect(ServerAddress server) {
            try {
                return SocketChannel.open(new InetSocketAddress(server.host(), server.port()))
                        .setOption(StandardSocketOptions.TCP_NODELAY, true);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
