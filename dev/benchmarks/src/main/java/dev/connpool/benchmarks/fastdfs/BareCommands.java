package dev.connpool.benchmarks.fastdfs;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.util.Arrays;

/** The storage's commands on a bare socket, with no tracker query: the floor of each operation. Files are named by path. */
record BareCommands(BarePeer socket) {
    private static final byte[] GROUP = padded("group1", 16);
    private static final byte[] EXTENSION = padded("bin", 6);

    byte[] range(String path, long offset, long length) throws IOException {
        return socket.request(14, offset, length, GROUP, path);
    }

    byte[] info(String path) throws IOException {
        return socket.request(22, GROUP, path);
    }

    boolean exists(String path) throws IOException {
        try {
            return info(path).length > 0;
        } catch (BarePeer.Refused missing) {
            return false;
        }
    }

    byte[] metadata(String path) throws IOException {
        return socket.request(15, GROUP, path);
    }

    /** The mode is O to overwrite and M to merge. */
    String setMetadata(String path, String encoded, String mode) throws IOException {
        socket.request(13, path.length(), encoded.length(), mode, GROUP, path, encoded);
        return path;
    }

    String upload(byte[] bytes, boolean appender) throws IOException {
        return pathIn(socket.request(appender ? 23 : 11, new byte[1], bytes.length, EXTENSION, bytes));
    }

    String uploadSlave(String master, String prefix, byte[] bytes) throws IOException {
        return pathIn(socket.request(21, master.length(), bytes.length, padded(prefix, 16), EXTENSION, master, bytes));
    }

    void append(String path, byte[] bytes) throws IOException {
        socket.request(24, path.length(), bytes.length, path, bytes);
    }

    void modify(String path, byte[] bytes) throws IOException {
        socket.request(34, path.length(), 0, bytes.length, path, bytes);
    }

    void truncate(String path, long size) throws IOException {
        socket.request(36, path.length(), size, path);
    }

    String regenerate(String path) throws IOException {
        return pathIn(socket.request(38, path));
    }

    void delete(String path) throws IOException {
        socket.request(12, GROUP, path);
    }

    private static String pathIn(byte[] reply) {
        return new String(reply, GROUP.length, reply.length - GROUP.length, US_ASCII);
    }

    private static byte[] padded(String text, int length) {
        return Arrays.copyOf(text.getBytes(US_ASCII), length);
    }
}
