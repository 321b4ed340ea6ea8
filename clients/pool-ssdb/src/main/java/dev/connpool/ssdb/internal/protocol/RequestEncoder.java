package dev.connpool.ssdb.internal.protocol;

import java.nio.ByteBuffer;
import java.util.List;

/** Writes requests a bufferful at a time, so that a large value is never copied whole. */
final class RequestEncoder {
    static final RequestEncoder DONE = new RequestEncoder(List.of());

    /** Room for a length line, or for the line ends after a block. */
    private static final int FRAMING = 12;

    private static final byte LF = '\n';

    private final List<Request> requests;
    private int request;
    private int block;

    /** How much of the current block is written, or -1 before its length line. */
    private int offset = -1;

    RequestEncoder(List<Request> requests) {
        this.requests = requests;
    }

    boolean isDone() {
        return request == requests.size();
    }

    /** Appends as much as fits. */
    void fill(ByteBuffer out) {
        while (!isDone() && out.remaining() >= FRAMING) {
            List<byte[]> blocks = requests.get(request).blocks();
            byte[] bytes = blocks.get(block);
            if (offset < 0) {
                putLength(out, bytes.length);
                offset = 0;
            } else if (offset < bytes.length) {
                int count = Math.min(out.remaining(), bytes.length - offset);
                out.put(bytes, offset, count);
                offset += count;
            } else {
                out.put(LF);
                offset = -1;
                if (++block == blocks.size()) {
                    out.put(LF);
                    block = 0;
                    request++;
                }
            }
        }
    }

    private static void putLength(ByteBuffer out, int length) {
        int start = out.position();
        int end = start + Request.digits(length);
        for (int at = end - 1, rest = length; at >= start; at--, rest /= 10) {
            out.put(at, (byte) ('0' + rest % 10));
        }
        out.position(end).put(LF);
    }
}
