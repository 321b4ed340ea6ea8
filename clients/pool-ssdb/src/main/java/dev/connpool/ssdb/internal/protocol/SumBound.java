package dev.connpool.ssdb.internal.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.ArrayList;
import java.util.List;

/**
 * The server adds scores in 64 bits. A set's size and the bounds of a range tell whether a sum could wrap. Where a bound is
 * far out, a scan for one member shows whether any score is. It starts within the range, because the server walks over every
 * removed member between the start of a scan and its first result.
 */
final class SumBound {
    /** Far enough below 2^63 for the rounding of doubles. */
    private static final double SAFE = 9.2e18;

    /** Above times in milliseconds, and yet two million such scores cannot wrap. */
    private static final long MODEST = 1L << 42;

    private double members;

    /** No score in the range is further from zero. */
    private double magnitude = MODEST;

    /** Takes the replies to {@link #questions}. After a refusal any sum may wrap. */
    SumBound(List<List<byte[]>> answers) {
        boolean known = answers.stream().allMatch(Status::isOk);
        members = known ? magnitudeOf(answers.get(0).get(1)) : SAFE;
        for (List<byte[]> scan : answers.subList(1, answers.size())) {
            if (scan.size() > 2 && magnitudeOf(scan.get(2)) > MODEST) {
                magnitude = SAFE;
            }
        }
    }

    static List<Request> questions(byte[] name, long min, long max) {
        List<Request> questions = new ArrayList<>(List.of(Request.trusted("zsize", List.of(name))));
        if (min < -MODEST) {
            questions.add(firstFrom(name, min));
        }
        if (max > MODEST) {
            questions.add(firstFrom(name, Math.max(min, MODEST + 1)));
        }
        return questions;
    }

    /** Allows for a write that adds members to the set. An increment can bring any score into the range. */
    void allowFor(Request write) {
        List<byte[]> blocks = write.blocks();
        int added = (blocks.size() - 1) / 2;
        members += added;
        if (!write.command().endsWith("zset")) {
            magnitude = SAFE;
        }
        for (int score = 3; score < blocks.size(); score += 2) {
            magnitude = Math.max(magnitude, magnitudeOf(blocks.get(score)));
        }
    }

    boolean mayWrap(long min, long max) {
        return members * Math.min(magnitude, Math.max(Math.abs((double) min), Math.abs((double) max))) >= SAFE;
    }

    private static Request firstFrom(byte[] name, long score) {
        byte[] open = {};
        return Request.trusted(
                "zscan", List.of(name, open, Long.toString(score).getBytes(US_ASCII), open, new byte[] {'1'}));
    }

    private static double magnitudeOf(byte[] number) {
        try {
            return Math.abs((double) Long.parseLong(new String(number, US_ASCII)));
        } catch (NumberFormatException e) {
            return SAFE;
        }
    }
}
