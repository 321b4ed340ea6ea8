package dev.connpool.ssdb;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Requests for one connection, with each run of like commands merged into its {@code multi_} form.
 *
 * <p>The server passes every request to a worker thread and back before it looks at the connection's next one, which
 * costs more than a small command does. But the {@code multi_} forms differ from the single ones in two ways, and
 * neither may show. They ignore the server's key range, so the server is asked whether it has one. And they report a
 * value that cannot be read from disk as a miss, so only their hits are believed.
 */
final class Batch {
    /** Bounds how long a merged request keeps the server's only writer, and a reply's size. */
    private static final int MAX_RUN = 128;

    private static final int MAX_RUN_BYTES = 256 << 10;

    /** The server's answer to every {@code set} and {@code del} that it accepts. */
    private static final byte ACCEPTED = '1';

    /** Merging can cost a pipeline a round trip, which is not worth it for fewer requests saved than this. */
    private static final int WORTHWHILE = 8;

    private static final Request KEY_RANGE = Request.trusted("get_kv_range", List.of());

    /** Sends requests, and returns the blocks of each reply. */
    @FunctionalInterface
    interface Wire {
        List<List<byte[]>> exchange(List<Request> requests) throws IOException;
    }

    /** How a command merges. Not {@code hset}, say, since the merged reply does not tell which field was new. */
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

    private final List<Request> requests;
    private final List<List<Request>> runs = new ArrayList<>();
    private final List<Request> merged = new ArrayList<>();
    private boolean mergesWrites;
    private boolean mergesGets;

    Batch(List<Request> requests) {
        this.requests = requests;
        // A read that a write follows could not be asked again, so it is not merged.
        int lastWrite = requests.size() - 1;
        while (lastWrite >= 0 && requests.get(lastWrite).verb().readOnly()) {
            lastWrite--;
        }
        int start = 0;
        while (start < requests.size()) {
            Request first = requests.get(start);
            boolean read = first.verb().readOnly();
            Rule rule = read && start < lastWrite ? null : Rule.of(first);
            List<Request> run = requests.subList(start, rule == null ? start + 1 : endOfRun(rule, start));
            runs.add(run);
            merged.add(rule == null || run.size() == 1 ? first : rule.merge(run));
            mergesWrites |= run.size() > 1 && !read;
            mergesGets |= run.size() > 1 && rule == Rule.GET;
            start += run.size();
        }
        if (mergesGets) {
            merged.add(KEY_RANGE);
        }
    }

    /** Runs a pipeline, and returns the replies that its requests would get if they were sent as they are. */
    List<List<byte[]>> runInOrder(Wire wire) throws IOException {
        if (requests.size() - runs.size() < WORTHWHILE
                || (mergesWrites
                        && !allowsEveryKey(wire.exchange(List.of(KEY_RANGE)).get(0)))) {
            return wire.exchange(requests);
        }
        List<List<byte[]>> replies = attempt(wire);
        List<Integer> open = IntStream.range(0, replies.size())
                .filter(i -> replies.get(i).isEmpty())
                .boxed()
                .toList();
        if (!open.isEmpty() && askAgain(wire, open, replies) && open.size() < requests.size() - open.get(0)) {
            // A value found only now may be newer than those of the reads after it.
            askAgain(wire, IntStream.range(open.get(0), requests.size()).boxed().toList(), replies);
        }
        return replies;
    }

    /** Sends the merged requests. Each original one gets its reply, or no blocks if it has to be asked by itself. */
    List<List<byte[]>> attempt(Wire wire) throws IOException {
        List<List<byte[]>> answers = wire.exchange(merged);
        boolean trusted = !mergesGets || allowsEveryKey(answers.get(runs.size()));
        List<List<byte[]>> replies = new ArrayList<>(requests.size());
        for (int i = 0; i < runs.size(); i++) {
            List<Request> run = runs.get(i);
            List<byte[]> blocks = SsdbReply.corrected(merged.get(i).command(), answers.get(i));
            boolean ok = SsdbReply.isOk(blocks);
            int pair = 1;
            for (Request request : run) {
                if (run.size() == 1) {
                    replies.add(blocks);
                } else if (!request.verb().readOnly()) {
                    replies.add(ok ? List.of(SsdbReply.OK, new byte[] {ACCEPTED}) : blocks);
                } else if (ok && trusted && pair + 1 < blocks.size() && isKeyOf(request, blocks.get(pair))) {
                    // The reply has the keys that were found and their values, in the order asked.
                    replies.add(List.of(SsdbReply.OK, blocks.get(pair + 1)));
                    pair += 2;
                } else {
                    replies.add(List.of());
                }
            }
        }
        return replies;
    }

    /** Replaces the replies at these places, and tells whether any found a value. */
    private boolean askAgain(Wire wire, List<Integer> places, List<List<byte[]>> replies) throws IOException {
        List<List<byte[]>> again =
                wire.exchange(places.stream().map(requests::get).toList());
        for (int i = 0; i < places.size(); i++) {
            replies.set(places.get(i), again.get(i));
        }
        return again.stream().anyMatch(blocks -> SsdbReply.isOk(blocks));
    }

    private int endOfRun(Rule rule, int start) {
        Request first = requests.get(start);
        int limit = Math.min(requests.size(), start + MAX_RUN);
        long bytes = 0;
        for (int end = start; end < limit; end++) {
            Request next = requests.get(end);
            bytes += next.size();
            if (bytes > MAX_RUN_BYTES || !rule.joins(first, next)) {
                return Math.max(end, start + 1);
            }
        }
        return limit;
    }

    private static boolean allowsEveryKey(List<byte[]> range) {
        return SsdbReply.isOk(range) && range.size() == 3 && range.get(1).length == 0 && range.get(2).length == 0;
    }

    private static boolean isKeyOf(Request read, byte[] key) {
        return Arrays.equals(key, read.blocks().get(read.blocks().size() - 1));
    }
}
