package dev.connpool.ssdb.internal.protocol;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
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

    /** A reply, at this index of a batch, whose misses are yet to be confirmed. */
    private record Unconfirmed(MultiKeyRead read, int index, int misses) {}

    private MultiKeyRead(Request request) {
        List<byte[]> blocks = request.blocks();
        single = request.command().substring("multi_".length());
        flags = single.endsWith("exists");
        container = blocks.subList(1, firstKey(request));
        keys = blocks.subList(firstKey(request), blocks.size());
    }

    /** Runs any commands in order. One further round trip confirms the misses of all multi-key reads among them. */
    static List<List<byte[]>> ask(RequestChannel channel, List<Request> requests) throws IOException {
        boolean any = false;
        int lastWrite = -1;
        for (int i = 0; i < requests.size(); i++) {
            any |= appliesTo(requests.get(i));
            lastWrite = requests.get(i).spec().readOnly() ? lastWrite : i;
        }
        if (!any) {
            return channel.exchange(requests);
        }
        // A miss cannot be confirmed after a write that may have changed it, so the single commands go
        // in that read's place.
        List<Request> sent = new ArrayList<>();
        for (int i = 0; i < requests.size(); i++) {
            Request request = requests.get(i);
            sent.addAll(i < lastWrite && appliesTo(request) ? new MultiKeyRead(request).singles() : List.of(request));
        }
        Iterator<List<byte[]>> answers = channel.exchange(sent).iterator();
        List<List<byte[]>> replies = new ArrayList<>(requests.size());
        for (Request request : requests) {
            boolean replaced = replies.size() < lastWrite && appliesTo(request);
            replies.add(replaced ? new MultiKeyRead(request).combine(answers) : answers.next());
        }
        confirm(channel, requests, replies, lastWrite + 1);
        return replies;
    }

    private static void confirm(RequestChannel channel, List<Request> requests, List<List<byte[]>> replies, int from)
            throws IOException {
        List<Unconfirmed> unconfirmed = new ArrayList<>();
        List<Request> checks = new ArrayList<>();
        for (int i = from; i < requests.size(); i++) {
            if (appliesTo(requests.get(i)) && Status.isOk(replies.get(i))) {
                MultiKeyRead read = new MultiKeyRead(requests.get(i));
                List<Request> misses = read.singles(read.missesOf(replies.get(i)));
                unconfirmed.add(new Unconfirmed(read, i, misses.size()));
                checks.addAll(misses);
            }
        }
        List<List<byte[]>> answers = channel.exchange(checks);
        int next = 0;
        for (Unconfirmed reply : unconfirmed) {
            MultiKeyRead read = reply.read();
            List<List<byte[]>> own = answers.subList(next, next + reply.misses());
            if (own.size() == read.keys.size()) {
                replies.set(reply.index(), read.combine(own.iterator()));
            } else if (!own.stream().allMatch(read::isMiss)) {
                replies.set(
                        reply.index(),
                        read.combine(channel.exchange(read.singles()).iterator()));
            }
            next += reply.misses();
        }
    }

    private static boolean appliesTo(Request request) {
        return firstKey(request) < request.blocks().size();
    }

    private static int firstKey(Request request) {
        return switch (request.command()) {
            case "multi_get", "multi_exists" -> 1;
            case "multi_hget", "multi_zget", "multi_hexists", "multi_zexists" -> 2;
            default -> Integer.MAX_VALUE;
        };
    }

    /** The reply has pairs of a key and its answer, in the order asked. One that has anything else vouches for no key. */
    private List<byte[]> missesOf(List<byte[]> reply) {
        List<byte[]> misses = new ArrayList<>();
        int pair = 1;
        for (byte[] key : keys) {
            boolean listed = pair < reply.size() && Arrays.equals(reply.get(pair), key);
            if (!listed || isFalse(reply.get(pair + 1))) {
                misses.add(key);
            }
            pair += listed ? 2 : 0;
        }
        return pair == reply.size() ? misses : keys;
    }

    /** Takes a single reply for each key, and returns the {@code multi_} reply that they add up to, or a refusal. */
    private List<byte[]> combine(Iterator<List<byte[]>> singles) {
        List<byte[]> reply = new ArrayList<>(List.of(Status.OK));
        List<byte[]> refusal = null;
        for (byte[] key : keys) {
            List<byte[]> answer = singles.next();
            if (Status.isOk(answer)) {
                reply.add(key.clone());
                reply.add(answer.get(1));
            } else if (refusal == null && !isMiss(answer)) {
                refusal = answer;
            }
        }
        return refusal == null ? reply : refusal;
    }

    private List<Request> singles() {
        return singles(keys);
    }

    private List<Request> singles(List<byte[]> asked) {
        List<Request> requests = new ArrayList<>(asked.size());
        for (byte[] key : asked) {
            List<byte[]> arguments = new ArrayList<>(container);
            arguments.add(key);
            requests.add(Request.trusted(single, arguments));
        }
        return requests;
    }

    private boolean isMiss(List<byte[]> answer) {
        return Status.isOk(answer) ? isFalse(answer.get(1)) : Arrays.equals(answer.get(0), Status.NOT_FOUND);
    }

    private boolean isFalse(byte[] value) {
        return flags && Arrays.equals(value, FALSE);
    }
}
