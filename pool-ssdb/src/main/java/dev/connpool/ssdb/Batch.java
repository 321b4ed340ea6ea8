package dev.connpool.ssdb;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Requests for one connection, with each run of like commands merged into its {@code multi_} form.
 *
 * <p>The server passes every request to a worker thread and back before it looks at the
 * connection's next one, which costs more than a small command does. Only commands whose own replies
 * can be told from the merged one are merged: not {@code hset}, say, which tells if its field is
 * new.
 */
final class Batch {
    /** Bounds how long a merged request keeps the server's only writer, and a reply's size. */
    private static final int MAX_RUN = 128;

    private static final int MAX_RUN_BYTES = 256 << 10;

    /** The server's answer to every {@code set} and {@code del} that it accepts. */
    private static final byte ACCEPTED = '1';

    /** How a command merges. */
    private enum Rule {
        GET("multi_get", 1, 0),
        SET("multi_set", 2, 0),
        DEL("multi_del", 1, 0),
        HGET("multi_hget", 2, 1),
        ZGET("multi_zget", 2, 1);

        private final String multi;
        private final int arguments;

        /** How many of the first arguments must be the same throughout a run. */
        private final int shared;

        Rule(String multi, int arguments, int shared) {
            this.multi = multi;
            this.arguments = arguments;
            this.shared = shared;
        }

        static @Nullable Rule of(Request request) {
            Rule rule = switch (request.command()) {
                case "get" -> GET;
                case "set" -> SET;
                case "del" -> DEL;
                case "hget" -> HGET;
                case "zget" -> ZGET;
                default -> null;
            };
            return rule != null && request.blocks().size() == 1 + rule.arguments ? rule : null;
        }

        boolean joins(Request first, Request next) {
            return of(next) == this
                    && (shared == 0
                            || Arrays.equals(
                                    first.blocks().get(1), next.blocks().get(1)));
        }

        Request merge(List<Request> run) {
            List<byte[]> merged = new ArrayList<>(run.get(0).blocks().subList(1, 1 + shared));
            for (Request request : run) {
                for (int i = 1 + shared; i <= arguments; i++) {
                    merged.add(request.blocks().get(i));
                }
            }
            return Request.trusted(multi, merged);
        }
    }

    private final List<List<Request>> runs = new ArrayList<>();
    private final List<Request> merged = new ArrayList<>();

    private Batch(List<Request> requests, boolean ordered) {
        int start = 0;
        while (start < requests.size()) {
            Rule rule = Rule.of(requests.get(start));
            int end = rule == null ? start + 1 : endOfRun(rule, requests, start, ordered);
            List<Request> run = requests.subList(start, end);
            runs.add(run);
            merged.add(rule == null || run.size() == 1 ? run.get(0) : rule.merge(run));
            start = end;
        }
    }

    /** One caller's requests, each of which must see what those before it did. */
    static Batch inOrder(List<Request> requests) {
        return new Batch(requests, true);
    }

    /** Requests of several callers, which could have run in any order. */
    static Batch ofConcurrent(List<Request> requests) {
        return new Batch(requests, false);
    }

    /** The requests to send. */
    List<Request> merged() {
        return merged;
    }

    /** A reply for each of the original requests, given the replies to the merged ones. */
    List<SsdbReply> split(List<List<byte[]>> replies, String server) {
        List<SsdbReply> split = new ArrayList<>();
        for (int i = 0; i < runs.size(); i++) {
            List<Request> run = runs.get(i);
            List<byte[]> blocks = SsdbReply.corrected(merged.get(i).command(), replies.get(i));
            boolean alike = run.size() == 1 || !Arrays.equals(blocks.get(0), SsdbReply.OK);
            int pair = 1;
            for (Request request : run) {
                List<byte[]> own;
                if (alike) {
                    own = blocks;
                } else if (!request.verb().readOnly()) {
                    own = List.of(SsdbReply.OK, new byte[] {ACCEPTED});
                } else if (pair + 1 < blocks.size() && Arrays.equals(blocks.get(pair), keyOf(request))) {
                    // The reply has the keys that were found and their values, in the order asked.
                    own = List.of(SsdbReply.OK, blocks.get(pair + 1));
                    pair += 2;
                } else {
                    own = List.of(SsdbReply.NOT_FOUND);
                }
                split.add(new SsdbReply(request.command(), server, own));
            }
        }
        return split;
    }

    private static int endOfRun(Rule rule, List<Request> requests, int start, boolean ordered) {
        Request first = requests.get(start);
        int limit = Math.min(requests.size(), start + MAX_RUN);
        long bytes = 0;
        // A key read twice could be found only once, and the reply would not say which time.
        Set<ByteBuffer> read = new HashSet<>();
        for (int end = start; end < limit; end++) {
            Request next = requests.get(end);
            bytes += next.size();
            boolean fits = bytes <= MAX_RUN_BYTES && rule.joins(first, next);
            if (!fits || (ordered && next.verb().readOnly() && !read.add(ByteBuffer.wrap(keyOf(next))))) {
                return Math.max(end, start + 1);
            }
        }
        return limit;
    }

    private static byte[] keyOf(Request read) {
        return read.blocks().get(read.blocks().size() - 1);
    }
}
