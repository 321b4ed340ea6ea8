package dev.connpool.ssdb.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;

/** The first block of a reply. */
@SuppressWarnings("MutablePublicArray") // The package is not exported, and a reply never hands its status block out.
public final class Status {
    /** A success. */
    public static final byte[] OK = "ok".getBytes(UTF_8);

    /** A miss. */
    public static final byte[] NOT_FOUND = "not_found".getBytes(UTF_8);

    private Status() {}

    /** Whether the reply is a success. */
    public static boolean isOk(List<byte[]> reply) {
        return Arrays.equals(reply.get(0), OK);
    }
}
