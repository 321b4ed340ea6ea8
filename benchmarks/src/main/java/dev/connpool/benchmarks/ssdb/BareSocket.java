package dev.connpool.benchmarks.ssdb;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.core.ServerAddress;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** The floor: a blocking socket with no timeout, which sends prepared bytes and counts those that come back. */
final class BareSocket implements Closeable {
    private final SocketChannel channel;
    private final ByteBuffer in = ByteBuffer.allocateDirect(1 << 20);

    BareSocket(ServerAddress address) throws IOException {
        channel = SocketChannel.open(new InetSocketAddress(address.host(), address.port()));
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    /** A request or a reply as it is on the wire. */
    static String message(Object... blocks) {
        StringBuilder message = new StringBuilder();
        for (Object block : blocks) {
            message.append(block.toString().length()).append('\n').append(block).append('\n');
        }
        return message.append('\n').toString();
    }

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    void exchange(byte[] request, int replyLength) throws IOException {
        channel.write(ByteBuffer.wrap(request));
        int left = replyLength;
        while (left > 0) {
            int count = channel.read(in.clear());
            if (count < 0) {
                throw new EOFException();
            }
            left -= count;
        }
        Race.check(left == 0);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
