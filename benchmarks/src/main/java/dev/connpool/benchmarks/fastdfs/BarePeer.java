package dev.connpool.benchmarks.fastdfs;

import static java.nio.charset.StandardCharsets.US_ASCII;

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
import java.nio.file.StandardOpenOption;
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
        ByteBuffer buffer = own.beginUpload(bytes.length);
        for (int done = 0; done < bytes.length; ) {
            int count = Math.min(buffer.remaining(), bytes.length - done);
            buffer.put(bytes, done, count);
            done += count;
            own.send(own.storage);
        }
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
        ByteBuffer bytes = ByteBuffer.allocate((int) own.beginDownload(id));
        own.receive(own.storage, bytes.capacity(), bytes::put);
        return bytes.array();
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
        try (FileChannel out = FileChannel.open(target, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            own.receive(own.storage, own.beginDownload(id), chunk -> {
                while (chunk.hasRemaining()) {
                    out.write(chunk);
                }
            });
        }
    }

    @Override
    public void close() throws IOException {
        for (Line own : lines) {
            own.tracker.close();
            own.storage.close();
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

        ByteBuffer beginUpload(long size) throws IOException {
            ask(101, new byte[0]);
            return header(11, 15 + size).put((byte) 0).putLong(size).put(Arrays.copyOf("bin".getBytes(US_ASCII), 6));
        }

        String endUpload() throws IOException {
            ByteBuffer reply = ByteBuffer.allocate((int) reply(storage));
            receive(storage, reply.capacity(), reply::put);
            return "group1/" + new String(reply.array(), GROUP.length, reply.capacity() - GROUP.length, US_ASCII);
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
                throw new IOException("status " + buffer.get(HEADER - 1));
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
