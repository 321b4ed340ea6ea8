package dev.connpool.ssdb.internal.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.List;
import java.util.stream.Stream;

/** The server adds scores in 64 bits. A set's size and its extreme scores tell cheaply whether a sum could wrap. */
final class SumBound {
    static final int QUESTIONS = 3;

    /** Far enough below 2^63 for the rounding of doubles. */
    private static final double SAFE = 9.2e18;

    private double members;
    private double magnitude;

    /** Takes the replies to {@link #questions}. After a refusal any sum may wrap. */
    SumBound(List<List<byte[]>> answers) {
        boolean known = answers.stream().allMatch(Status::isOk);
        members = known ? magnitudeOf(answers.get(0).get(1)) : SAFE;
        magnitude = known ? 0 : SAFE;
        for (List<byte[]> extreme : answers.subList(1, answers.size())) {
            magnitude = Math.max(magnitude, extreme.size() > 2 ? magnitudeOf(extreme.get(2)) : 0);
        }
    }

    static List<Request> questions(byte[] name) {
        return List.of(
                about(name, "zsize"),
                about(name, "zrange", "0", "1"),
                // Unlike zrrange, this finds the highest score there can be.
                about(name, "zrscan", "", Long.toString(Long.MAX_VALUE), "", "1"));
    }

    /** Allows for a write that adds members to the set, or adds to their scores. */
    void allowFor(Request write) {
        List<byte[]> blocks = write.blocks();
        for (int score = 3; score <= blocks.size(); score += 2) {
            members++;
            // Without its last argument, zincr adds 1.
            magnitude += score < blocks.size() ? magnitudeOf(blocks.get(score)) : 1;
        }
    }

    boolean mayWrap(long min, long max) {
        return members * Math.min(magnitude, Math.max(Math.abs((double) min), Math.abs((double) max))) >= SAFE;
    }

    private static Request about(byte[] name, String command, String... arguments) {
        return Request.trusted(
                command,
                Stream.concat(Stream.of(name), Stream.of(arguments).map(it -> it.getBytes(US_ASCII)))
                        .toList());
    }

    private static double magnitudeOf(byte[] number) {
        try {
            return Math.abs((double) Long.parseLong(new String(number, US_ASCII)));
        } catch (NumberFormatException e) {
            return SAFE;
        }
    }
}
