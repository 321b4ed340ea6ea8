package dev.connpool.ssdb.internal.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * {@code zcount}, {@code zsum}, {@code zavg} or {@code zremrangebyscore}, over the whole of its range.
 *
 * <p>The server ends a range at the member 0xff of the highest score. So it skips the longer members of that score
 * that start with 0xff, as one in 256 binary ids does. A scan that is sent along with the command finds them.
 */
final class ScoreRange {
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

    private ScoreRange(RequestChannel channel, Request request, long max) {
        this.channel = channel;
        this.request = request;
        this.name = request.blocks().get(1);
        this.max = max;
    }

    static List<byte[]> ask(RequestChannel channel, Request request) throws IOException {
        List<byte[]> blocks = request.blocks();
        long max = blocks.size() < 4 ? Long.MAX_VALUE : bound(blocks.get(3), Long.MAX_VALUE);
        if (max == Long.MAX_VALUE || bound(blocks.get(2), Long.MIN_VALUE) > max) {
            return channel.exchange(request);
        }
        try {
            return new ScoreRange(channel, request, max).run();
        } catch (Refused e) {
            return e.reply;
        }
    }

    private List<byte[]> run() throws IOException, Refused {
        List<List<byte[]>> replies = channel.exchange(List.of(request, scanAfter(LAST_COVERED, 1)));
        List<byte[]> reply = accepted(replies.get(0));
        List<byte[]> skipped = new ArrayList<>();
        List<byte[]> page = membersAtMax(replies.get(1));
        while (!page.isEmpty()) {
            skipped.addAll(page);
            page = membersAtMax(channel.exchange(scanAfter(page.get(page.size() - 1), PAGE)));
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
