package dev.connpool.test;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;

/** A bare FastDFS connection. Bytes are written as text, one character each. */
final class Wire implements AutoCloseable {
    static final String GROUP = field("group1", 16);

    final Socket socket;
    final DataInputStream in;

    record Reply(int status, String body) {}

    Wire(FastDfsNode node) throws IOException {
        this(node.port());
    }

    Wire(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(20_000);
        in = new DataInputStream(socket.getInputStream());
    }

    static String number(long value) {
        return new String(ByteBuffer.allocate(8).putLong(value).array(), ISO_8859_1);
    }

    static long numberAt(String body, int offset) {
        return ByteBuffer.wrap(body.getBytes(ISO_8859_1)).getLong(offset);
    }

    static String field(String text, int width) {
        return text + "\0".repeat(width - text.length());
    }

    static String header(int command, long length) {
        return number(length) + (char) command + '\0';
    }

    static String uploadFields(long size, String extension) {
        return '\0' + number(size) + field(extension, 6);
    }

    void write(String bytes) throws IOException {
        socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
    }

    String read(int count) throws IOException {
        return new String(in.readNBytes(count), ISO_8859_1);
    }

    Reply reply() throws IOException {
        long length = in.readLong();
        assertThat(in.readByte()).isEqualTo((byte) 100);
        return new Reply(in.readUnsignedByte(), read((int) length));
    }

    Reply call(int command, String body) throws IOException {
        write(header(command, body.length()) + body);
        return reply();
    }

    String ok(int command, String body) throws IOException {
        Reply reply = call(command, body);
        assertThat(reply.status()).isZero();
        return reply.body();
    }

    String upload(String content, String extension) throws IOException {
        return ok(11, uploadFields(content.length(), extension) + content).substring(16);
    }

    String uploadAppender(String content) throws IOException {
        return ok(23, uploadFields(content.length(), "log") + content).substring(16);
    }

    Reply uploadSlave(String master, String prefix, String extension, String content) throws IOException {
        String lengths = number(master.length()) + number(content.length());
        return call(21, lengths + field(prefix, 16) + field(extension, 6) + master + content);
    }

    Reply download(String name, long offset, long length) throws IOException {
        return call(14, number(offset) + number(length) + GROUP + name);
    }

    String content(String name) throws IOException {
        return ok(14, number(0) + number(0) + GROUP + name);
    }

    void setMetadata(String name, char mode, String packed) throws IOException {
        ok(13, number(name.length()) + number(packed.length()) + mode + GROUP + name + packed);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
