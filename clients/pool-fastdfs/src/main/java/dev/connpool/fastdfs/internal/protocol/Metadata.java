package dev.connpool.fastdfs.internal.protocol;

import static dev.connpool.client.Arguments.notNull;

import dev.connpool.fastdfs.FastDfsException;
import java.io.ByteArrayOutputStream;
import java.nio.charset.Charset;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.CRC32;

/** The wire form of metadata: byte 2 between a name and its value, and byte 1 between entries. */
public final class Metadata {
    /** Leaves room for the rest of the request in a storage's 256 KiB buffer. */
    public static final int MAX_REQUEST = 255 * 1024;
    /** Merges can grow the stored metadata past one request. */
    public static final int MAX_REPLY = 4 * 1024 * 1024;

    private static final int MAX_NAME = 64;
    private static final int MAX_VALUE = 256;
    private static final char BETWEEN_ENTRIES = 1;
    private static final char AFTER_NAME = 2;

    private Metadata() {}

    public static Map<String, String> copyOf(Map<String, String> metadata) {
        notNull(metadata, "metadata").forEach((name, value) -> {
            if (name == null || value == null) {
                throw new IllegalArgumentException(
                        "the metadata " + Names.quote(String.valueOf(name)) + " has a null name or value");
            }
        });
        return Map.copyOf(metadata);
    }

    /** Refuses whatever a storage would cut or split. */
    public static byte[] encode(Map<String, String> metadata, Charset charset) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        metadata.forEach((name, value) -> {
            if (name.isEmpty()) {
                throw new FastDfsException.BadRequest("a metadata name must not be empty");
            }
            if (out.size() > 0) {
                out.write(BETWEEN_ENTRIES);
            }
            out.writeBytes(field("name", name, name, MAX_NAME, charset));
            out.write(AFTER_NAME);
            out.writeBytes(field("value of", name, value, MAX_VALUE, charset));
            if (out.size() > MAX_REQUEST) {
                throw new FastDfsException.BadRequest("the metadata is over the limit of 255 KiB");
            }
        });
        return out.toByteArray();
    }

    public static Map<String, String> decode(byte[] bytes, Charset charset) {
        Map<String, String> metadata = new LinkedHashMap<>();
        for (String entry : new String(bytes, charset).split(String.valueOf(BETWEEN_ENTRIES), -1)) {
            int end = entry.indexOf(AFTER_NAME);
            if (end >= 0) {
                metadata.put(entry.substring(0, end), entry.substring(end + 1));
            }
        }
        return Collections.unmodifiableMap(metadata);
    }

    /** Independent of the order of the entries, which a storage does not keep. */
    public static int digest(byte[] encoded) {
        int digest = 0;
        for (int start = 0, end = 0; start < encoded.length; start = ++end) {
            while (end < encoded.length && encoded[end] != BETWEEN_ENTRIES) {
                end++;
            }
            CRC32 crc = new CRC32();
            crc.update(encoded, start, end - start);
            // A CRC is linear, so a plain sum could miss two values that have changed places.
            digest += Long.hashCode(crc.getValue() * 0x9E37_79B9_7F4A_7C15L);
        }
        return digest;
    }

    private static byte[] field(String part, String name, String text, int limit, Charset charset) {
        byte[] bytes = text.getBytes(charset);
        String fault;
        if (bytes.length > limit) {
            fault = "is " + bytes.length + " bytes, over the limit of " + limit;
        } else if (text.chars().anyMatch(c -> c <= AFTER_NAME)) {
            fault = "holds one of the bytes 0, 1 and 2, which a storage takes as separators";
        } else if (!new String(bytes, charset).equals(text)) {
            fault = "cannot be written in the charset " + charset;
        } else {
            return bytes;
        }
        throw new FastDfsException.BadRequest("the metadata " + part + " " + Names.quote(name) + " " + fault);
    }
}
