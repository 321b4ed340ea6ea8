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
 * that start with 0xff, as one in 256 binary ids does. A scan that is sent along with the command finds them.
 */
final class ScoreRange {
    private static final Set<String> COMMANDS = Set.of("zcount", "zsum", "zavg", "zremrangebyscore");
    private static final Set<String> ADDING = Set.of("zset", "zincr", "zdecr", "multi_zset");
    private static final byte[] LAST_COVERED = {(byte) 0xff};
    private static final int PAGE = 1024;
    private static final int MEAN_DECIMALS = 6;

    private final RequestChannel channel;
    private final Request request;
    private final byte[] name;
    private final long max;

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
        this.max = parse(request.blocks().get(3));
    }

    /** Whether it is one of these commands, with a range that has a highest score. */
    static boolean appliesTo(Request request) {
        List<byte[]> blocks = request.blocks();
        if (!COMMANDS.contains(request.command()) || blocks.size() < 4) {
            return false;
        }
        long max = bound(blocks.get(3), Long.MAX_VALUE);
        return max != Long.MAX_VALUE && bound(blocks.get(2), Long.MIN_VALUE) <= max;
    }

    static List<byte[]> ask(RequestChannel channel, Request request) throws IOException {
        try {
            return new ScoreRange(channel, request).run();
        } catch (Refused e) {
            return e.reply;
        }
    }

    /** Whether a range in a batch may meet such a member: one that is stored, or one that the batch itself writes. */
    static boolean maySkipMembers(RequestChannel channel, List<Request> batch) throws IOException {
        List<ScoreRange> ranges = batch.stream()
                .filter(ScoreRange::appliesTo)
                .map(request -> new ScoreRange(channel, request))
                .toList();
        if (ranges.isEmpty()) {
            return false;
        }
        if (batch.stream().anyMatch(ScoreRange::addsSkippableMember)) {
            return true;
        }
        List<List<byte[]>> scans = channel.exchange(
                ranges.stream().map(range -> range.scanAfter(LAST_COVERED, 1)).toList());
        try {
            for (int i = 0; i < ranges.size(); i++) {
                if (!ranges.get(i).membersAtMax(scans.get(i)).isEmpty()) {
                    return true;
                }
            }
            return false;
        } catch (Refused e) {
            return true;
        }
    }

    private static boolean addsSkippableMember(Request request) {
        return ADDING.contains(request.command())
                && request.blocks().stream().skip(2).anyMatch(block -> block.length > 1 && block[0] == LAST_COVERED[0]);
    }

    private List<byte[]> run() throws IOException, Refused {
        List<List<byte[]>> replies = channel.exchange(List.of(request, scanAfter(LAST_COVERED, 1)));
        List<byte[]> reply = accepted(replies.get(0));
        List<byte[]> skipped = new ArrayList<>();
        List<byte[]> page = membersAtMax(replies.get(1));
        while (!page.isEmpty()) {
            skipped.addAll(page);
            page = membersAtMax(channel.ask(scanAfter(page.get(page.size() - 1), PAGE)));
        }
        if (skipped.isEmpty()) {
            return reply;
        }
        Number result = switch (request.command()) {
            case "zcount" -> number(reply) + skipped.size();
            case "zsum" -> number(reply) + max * skipped.size();
            case "zavg" -> mean(skipped.size());
            default -> number(reply) + remove(skipped);
        };
        return List.of(Status.OK, block(result));
    }

    private BigDecimal mean(int skipped) throws IOException, Refused {
        List<byte[]> range = request.blocks().subList(1, 4);
        List<List<byte[]>> replies =
                channel.exchange(List.of(Request.trusted("zsum", range), Request.trusted("zcount", range)));
        return BigDecimal.valueOf(number(replies.get(0)) + max * skipped)
                .divide(BigDecimal.valueOf(number(replies.get(1)) + skipped), MEAN_DECIMALS, RoundingMode.HALF_EVEN);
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
    private Request scanAfter(byte[] member, int limit) {
        return Request.trusted("zscan", List.of(name, member, block(max), block(max + 1), block(limit)));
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

    private static byte[] block(Number number) {
        return number.toString().getBytes(US_ASCII);
    }
}
