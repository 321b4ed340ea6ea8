package dev.connpool.ssdb.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.connpool.client.Pipeliner;
import dev.connpool.ssdb.internal.protocol.CommandSpec;
import dev.connpool.ssdb.internal.protocol.CommandSpec.Output;
import dev.connpool.ssdb.internal.protocol.Request;
import java.util.Arrays;
import java.util.List;

/**
 * Tells small calls, which may share a connection, from those that would hold others up. A request does not show how
 * large its reply will be, so this remembers the keys under which large values were last read or written.
 *
 * <p>The memory is a fixed table of hashes that threads use without a lock. A wrong entry costs only time.
 */
final class LargeValues {
    /** The size from which a reply, or a stored value, is large. */
    static final int LARGE = 64 << 10;

    private static final int MAX_ROWS = 128;
    private static final int SLOTS = 1 << 12;

    private final int[] hashes = new int[SLOTS];

    /** Whether the request is short, and is expected to have a short reply. */
    boolean isSmall(Request request) {
        List<byte[]> blocks = request.blocks();
        if (request.size() >= Pipeliner.MAX_COMMAND_BYTES || blocks.size() > 2 * MAX_ROWS) {
            return false;
        }
        return switch (request.spec().output()) {
            case FIXED, SUMMARY -> true;
            case VALUES, COLLECTION -> !isKnown(request);
            case ROWS -> asksForFew(blocks.get(blocks.size() - 1)) && !isKnown(request);
            case UNKNOWN -> false;
        };
    }

    /** Notes the size of what a call has read or written. */
    void learn(Request request, List<byte[]> reply) {
        boolean returnsData =
                request.spec().output() != Output.FIXED && request.spec().output() != Output.SUMMARY;
        if (!returnsData && request.size() < LARGE) {
            return;
        }
        long size = request.size();
        for (int i = 0; i < reply.size() && size < LARGE; i++) {
            size += reply.get(i).length;
        }
        int hash = hash(request);
        if (size >= LARGE) {
            hashes[slot(hash)] = hash;
        } else if (hashes[slot(hash)] == hash) {
            hashes[slot(hash)] = 0;
        }
    }

    private boolean isKnown(Request request) {
        int hash = hash(request);
        return hashes[slot(hash)] == hash;
    }

    private static boolean asksForFew(byte[] limit) {
        try {
            return Long.compareUnsigned(Long.parseLong(new String(limit, US_ASCII)), MAX_ROWS) <= 0;
        } catch (NumberFormatException e) {
            return false;
        }
    }

    /** Commands on one value, such as {@code set} and {@code get}, hash alike. A range hashes apart from its rows. */
    private static int hash(Request request) {
        CommandSpec spec = request.spec();
        boolean range = spec.output() == Output.ROWS || spec.output() == Output.COLLECTION;
        int hash = range ? spec.name().hashCode() : 1;
        List<byte[]> blocks = request.blocks();
        for (int i = 1; i < blocks.size(); i++) {
            if (spec.kindOf(i - 1) == 'k' || (range && i == 1)) {
                hash = 31 * hash + Arrays.hashCode(blocks.get(i));
            }
        }
        return hash;
    }

    private static int slot(int hash) {
        return (hash ^ (hash >>> 16)) & (SLOTS - 1);
    }
}
