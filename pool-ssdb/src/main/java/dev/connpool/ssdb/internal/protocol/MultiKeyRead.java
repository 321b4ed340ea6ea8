package dev.connpool.ssdb.internal.protocol;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A {@code multi_} form of {@code get} or {@code exists}, with its misses confirmed.
 *
 * <p>These commands report a miss for a value that cannot be read from disk, and for a key outside the server's key
 * range. A reply that lost blocks also shows a miss for some key that exists. The single commands tell the truth, so
 * each miss is asked again. If one is no miss, the single commands answer for every key.
 */
final class MultiKeyRead {
    private static final byte[] FALSE = {'0'};

    private final String single;
    private final boolean flags;

    /** The name of the hash or sorted set, or nothing for plain keys. */
    private final List<byte[]> container;

    private final List<byte[]> keys;

    private MultiKeyRead(Request request) {
        List<byte[]> blocks = request.blocks();
        single = request.command().substring("multi_".length());
        flags = single.endsWith("exists");
        int firstKey = single.startsWith("h") || single.startsWith("z") ? 2 : 1;
        container = blocks.subList(1, firstKey);
        keys = blocks.subList(firstKey, blocks.size());
    }

    static List<byte[]> ask(RequestChannel channel, Request request) throws IOException {
        List<byte[]> reply = channel.exchange(request);
        return Status.isOk(reply) ? new MultiKeyRead(request).confirm(channel, reply) : reply;
    }

    private List<byte[]> confirm(RequestChannel channel, List<byte[]> reply) throws IOException {
        // The reply has pairs of a key and its answer, in the order asked.
        List<byte[]> missing = new ArrayList<>();
        int pair = 1;
        for (byte[] key : keys) {
            boolean listed = pair < reply.size() && Arrays.equals(reply.get(pair), key);
            if (!listed || isFalse(reply.get(pair + 1))) {
                missing.add(key);
            }
            pair += listed ? 2 : 0;
        }
        boolean confirmed = pair == reply.size()
                && (missing.isEmpty() || askEach(channel, missing).stream().allMatch(this::isMiss));
        return confirmed ? reply : combine(askEach(channel, keys));
    }

    /** The {@code multi_} reply that the single replies add up to, or the first refusal among them. */
    private List<byte[]> combine(List<List<byte[]>> singles) {
        List<byte[]> reply = new ArrayList<>(List.of(Status.OK));
        for (int i = 0; i < keys.size(); i++) {
            List<byte[]> answer = singles.get(i);
            if (Status.isOk(answer)) {
                reply.add(keys.get(i).clone());
                reply.add(answer.get(1));
            } else if (!isMiss(answer)) {
                return answer;
            }
        }
        return reply;
    }

    private List<List<byte[]>> askEach(RequestChannel channel, List<byte[]> asked) throws IOException {
        List<Request> requests = new ArrayList<>(asked.size());
        for (byte[] key : asked) {
            List<byte[]> arguments = new ArrayList<>(container);
            arguments.add(key);
            requests.add(Request.trusted(single, arguments));
        }
        return channel.exchange(requests);
    }

    private boolean isMiss(List<byte[]> answer) {
        return Status.isOk(answer) ? isFalse(answer.get(1)) : Arrays.equals(answer.get(0), Status.NOT_FOUND);
    }

    private boolean isFalse(byte[] value) {
        return flags && Arrays.equals(value, FALSE);
    }
}
