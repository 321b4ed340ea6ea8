package dev.connpool.ssdb.internal.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/**
 * {@code zcount}, {@code zsum}, {@code zavg} or {@code zremrangebyscore}, over the whole of its range.
 *
 * <p>The server ends a range at the member 0xff of the highest score. So it skips the longer members of that score
 * that start with 0xff, as one in 256 binary ids does. A scan that is sent along with the command finds them. Text
 * needs none, since UTF-8 has no 0xff.
 *
 * <p>Its sums also wrap at 64 bits. Where {@link SumBound} cannot rule that out, or members were skipped, the client adds the scores up itself.
 */
final class ScoreRange {
    private static final Set<String> COMMANDS = Set.of("zcount", "zsum", "zavg", "zremrangebyscore");
    private static final Set<String> SUMS = Set.of("zsum", "zavg");
    private static final Set<String> ADDING = Set.of("zset", "zincr", "zdecr", "multi_zset");
    private static final byte[] LAST_COVERED = {(byte) 0xff};
    private static final byte[] OPEN = {};
    private static final int PAGE = 1024;
    private static final int MEAN_DECIMALS = 6;

    private final RequestChannel channel;
    private final Request request;
    private final byte[] name;
    private final long min;
    private final long max;
    private final boolean sums;
    private final boolean maySkip;

    /** What shows whether the server's answer is right: those for a sum, and then the scan for skipped members. */
    private final List<Request> questions = new ArrayList<>();

    /** The server refused one of the requests. */
    private static final class Refused extends Exception {
        private static final long serialVersionUID = 1L;
        private final transient List<byte[]> reply;

        Refused(List<byte[]> reply) {
            this.reply = reply;
        }
    }

    private ScoreRange(RequestChannel channel, Request request) {
        this.channel = channel;
        this.request = request;
        this.name = request.blocks().get(1);
        this.min = bound(request.blocks().get(2), Long.MIN_VALUE);
        this.max = bound(request.blocks().get(3), Long.MAX_VALUE);
        this.sums = SUMS.contains(request.command());
        this.maySkip = max != Long.MAX_VALUE && !request.textMembers();
        if (sums) {
            questions.addAll(SumBound.questions(name, min, max));
        }
        if (maySkip) {
            questions.add(scanAfter(LAST_COVERED, block(max), 1));
        }
    }

    /** Whether it is a sum, or another of these commands with a range that has a highest score. */
    static boolean appliesTo(Request request) {
        List<byte[]> blocks = request.blocks();
        if (!COMMANDS.contains(request.command()) || blocks.size() < 4) {
            return false;
        }
        long max = bound(blocks.get(3), Long.MAX_VALUE);
        return (max != Long.MAX_VALUE || SUMS.contains(request.command()))
                && bound(blocks.get(2), Long.MIN_VALUE) <= max;
    }

    static List<byte[]> ask(RequestChannel channel, Request request) throws IOException {
        try {
            return new ScoreRange(channel, request).run();
        } catch (Refused e) {
            return e.reply;
        }
    }

    /** Whether a range in a batch may need further requests, for what is stored or for what the batch itself writes. */
    static boolean mayNeedMore(RequestChannel channel, List<Request> batch) throws IOException {
        List<ScoreRange> ranges = batch.stream()
                .filter(ScoreRange::appliesTo)
                .map(request -> new ScoreRange(channel, request))
                .toList();
        if (ranges.isEmpty()) {
            return false;
        }
        List<Request> adding = batch.stream()
                .filter(request ->
                        ADDING.contains(request.command()) && request.blocks().size() > 2)
                .toList();
        if (adding.stream().anyMatch(ScoreRange::addsSkippableMember)) {
            return true;
        }
        List<List<byte[]>> answers = channel.exchange(
                ranges.stream().flatMap(range -> range.questions.stream()).toList());
        try {
            int next = 0;
            for (ScoreRange range : ranges) {
                List<List<byte[]>> own = answers.subList(next, next + range.questions.size());
                if (!range.firstSkipped(own).isEmpty() || range.mayWrap(own, adding)) {
                    return true;
                }
                next += own.size();
            }
            return false;
        } catch (Refused e) {
            return true;
        }
    }

    private static boolean addsSkippableMember(Request request) {
        return request.blocks().stream().skip(2).anyMatch(block -> block.length > 1 && block[0] == LAST_COVERED[0]);
    }

    private List<byte[]> run() throws IOException, Refused {
        // Another client may add or remove large scores meanwhile, so a sum is judged both before and after.
        List<Request> requests = new ArrayList<>(sums ? questions : List.of());
        int own = requests.size();
        requests.add(request);
        requests.addAll(questions);
        List<List<byte[]>> replies = channel.exchange(requests);
        List<byte[]> reply = accepted(replies.get(own));
        List<List<byte[]>> after = replies.subList(own + 1, replies.size());
        if (mayWrap(replies.subList(0, own), List.of()) || mayWrap(after, List.of())) {
            return addUp();
        }
        List<byte[]> page = firstSkipped(after);
        if (page.isEmpty()) {
            return reply;
        }
        if (sums) {
            return addUp();
        }
        List<byte[]> skipped = new ArrayList<>();
        while (!page.isEmpty()) {
            skipped.addAll(page);
            page = membersAtMax(channel.ask(scanAfter(page.get(page.size() - 1), block(max), PAGE)));
        }
        return ok(number(reply) + (request.spec().readOnly() ? skipped.size() : remove(skipped)));
    }

    private List<byte[]> firstSkipped(List<List<byte[]>> answers) throws Refused {
        return maySkip ? membersAtMax(answers.get(answers.size() - 1)) : List.of();
    }

    private boolean mayWrap(List<List<byte[]>> answers, List<Request> adding) {
        if (!sums) {
            return false;
        }
        SumBound bound = new SumBound(answers.subList(0, answers.size() - (maySkip ? 1 : 0)));
        adding.stream().filter(it -> Arrays.equals(it.blocks().get(1), name)).forEach(bound::allowFor);
        return bound.mayWrap(min, max);
    }

    /** Reads every score of the range, and answers in the server's place. */
    private List<byte[]> addUp() throws IOException, Refused {
        BigDecimal sum = BigDecimal.ZERO;
        long count = 0;
        List<byte[]> page = List.of(OPEN, block(min));
        boolean more = true;
        while (more) {
            page = accepted(channel.ask(scanAfter(page.get(page.size() - 2), page.get(page.size() - 1), PAGE)));
            more = page.size() > 2 * PAGE && parse(page.get(page.size() - 1)) <= max;
            for (int i = 2; i < page.size() && parse(page.get(i)) <= max; i += 2) {
                sum = sum.add(BigDecimal.valueOf(parse(page.get(i))));
                count++;
            }
        }
        if (request.command().equals("zavg")) {
            return ok(
                    count == 0 ? "nan" : sum.divide(BigDecimal.valueOf(count), MEAN_DECIMALS, RoundingMode.HALF_EVEN));
        }
        return sum.toBigInteger().bitLength() < Long.SIZE
                ? ok(sum)
                : List.of(block("error"), block("the sum, " + sum + ", does not fit in 64 bits"));
    }

    private long remove(List<byte[]> members) throws IOException, Refused {
        List<Request> removals = members.stream()
                .map(member -> Request.trusted("zdel", List.of(name, member)))
                .toList();
        long removed = 0;
        for (List<byte[]> reply : channel.exchange(removals)) {
            removed += number(reply);
        }
        return removed;
    }

    /** A scan has the same flaw at its own end, so this one runs on into the next score. */
    private Request scanAfter(byte[] member, byte[] score, int limit) {
        byte[] end = max == Long.MAX_VALUE ? OPEN : block(max + 1);
        return Request.trusted("zscan", List.of(name, member, score, end, block(limit)));
    }

    private List<byte[]> membersAtMax(List<byte[]> scan) throws Refused {
        List<byte[]> pairs = accepted(scan);
        byte[] score = block(max);
        List<byte[]> members = new ArrayList<>();
        for (int i = 1; i < pairs.size() && Arrays.equals(pairs.get(i + 1), score); i += 2) {
            members.add(pairs.get(i));
        }
        return members;
    }

    /** A raw command may leave a bound empty, which is open. */
    private static long bound(byte[] block, long open) {
        try {
            return parse(block);
        } catch (NumberFormatException e) {
            return open;
        }
    }

    private static long number(List<byte[]> reply) throws Refused {
        return parse(accepted(reply).get(1));
    }

    private static List<byte[]> accepted(List<byte[]> reply) throws Refused {
        if (!Status.isOk(reply)) {
            throw new Refused(reply);
        }
        return reply;
    }

    private static long parse(byte[] block) {
        return Long.parseLong(new String(block, US_ASCII));
    }

    private static List<byte[]> ok(Object value) {
        return List.of(Status.OK, block(value));
    }

    private static byte[] block(Object value) {
        return value.toString().getBytes(US_ASCII);
    }
}
