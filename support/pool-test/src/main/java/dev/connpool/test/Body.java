package dev.connpool.test;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Builds the body of a FastDFS reply. */
final class Body {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    Body int8(int value) {
        out.write(value);
        return this;
    }

    Body int32(int value) {
        return bytes(ByteBuffer.allocate(Integer.BYTES).putInt(value).array());
    }

    Body int64(long value) {
        return bytes(ByteBuffer.allocate(Long.BYTES).putLong(value).array());
    }

    Body text(String value) {
        return bytes(value.getBytes(ISO_8859_1));
    }

    /** Adds a field of fixed width, padded with NUL. */
    Body text(String value, int width) {
        return bytes(Arrays.copyOf(value.getBytes(ISO_8859_1), width));
    }

    Body bytes(byte[] value) {
        out.writeBytes(value);
        return this;
    }

    byte[] toBytes() {
        return out.toByteArray();
    }
}
