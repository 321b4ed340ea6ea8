package dev.connpool.test;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** SSDB's framing. A block is held as a string of one char for each byte, which sorts as the server's keys do. */
final class SsdbWire {
    private static final int MAX_REQUEST = 128 * 1024 * 1024;
    private static final int MAX_LINE = 18;

    /** The room that the real server wants for a block, beyond the block itself. */
    private static final int BLOCK_RESERVE = 17;

    private static final Pattern LENGTH = Pattern.compile("\\d{1,9}");

    private SsdbWire() {}

    /** Reads one request. Bad framing throws, upon which the server hangs up as the real one does. */
    static List<String> read(InputStream in) throws IOException {
        List<String> blocks = new ArrayList<>();
        long size = 0;
        for (String line = line(in); !line.isEmpty() || blocks.isEmpty(); line = line(in)) {
            if (line.isEmpty()) {
                continue;
            }
            if (!LENGTH.matcher(line).matches()) {
                throw new ProtocolException("not a length");
            }
            int length = Integer.parseInt(line);
            size += line.length() + 2L + length;
            if (size > MAX_REQUEST) {
                throw new ProtocolException("request too large");
            }
            blocks.add(new String(in.readNBytes(length), ISO_8859_1));
            if (!line(in).isEmpty()) {
                throw new ProtocolException("block longer than its length");
            }
        }
        return blocks;
    }

    /** Writes a reply, without the blocks that do not fit in a buffer of the given size. */
    static void write(OutputStream out, List<String> reply, int bufferSize) throws IOException {
        int room = bufferSize;
        for (String block : reply) {
            if (block.length() + BLOCK_RESERVE > room) {
                continue;
            }
            String header = block.length() + "\n";
            room -= header.length() + block.length() + 1;
            out.write(header.getBytes(ISO_8859_1));
            out.write(block.getBytes(ISO_8859_1));
            out.write('\n');
        }
        out.write('\n');
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            if (line.length() == MAX_LINE) {
                throw new ProtocolException("line too long");
            }
            if (next != '\r') {
                line.append((char) next);
            }
        }
        return line.toString();
    }
}
