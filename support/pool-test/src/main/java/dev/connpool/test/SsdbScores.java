package dev.connpool.test;

import static dev.connpool.test.SsdbArguments.HIGHEST;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One sorted set, whose ranges have the same edges as the real server's. */
final class SsdbScores {
    private final Map<String, Long> scores = new HashMap<>();
    private final NavigableSet<Map.Entry<String, Long>> order =
            new TreeSet<>(Map.Entry.<String, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()));

    int size() {
        return scores.size();
    }

    @Nullable
    Long get(String member) {
        return scores.get(member);
    }

    /** Sets a score, and tells whether the member is new. */
    boolean put(String member, long score) {
        boolean existed = remove(member);
        scores.put(member, score);
        order.add(Map.entry(member, score));
        return !existed;
    }

    boolean remove(String member) {
        Long score = scores.remove(member);
        return score != null && order.remove(Map.entry(member, score));
    }

    /** Ascending, from after the given member of the score {@code min}. */
    Stream<Map.Entry<String, Long>> between(String after, long min, long max) {
        return order.tailSet(Map.entry(after, min), false).stream()
                .takeWhile(entry -> entry.getValue() < max
                        || (entry.getValue() == max && entry.getKey().compareTo(HIGHEST) <= 0));
    }

    /** Descending, from before the given member of the score {@code max}. */
    Stream<Map.Entry<String, Long>> betweenReversed(String before, long max, long min) {
        return order.headSet(Map.entry(before, max), false).descendingSet().stream()
                .takeWhile(entry -> entry.getValue() >= min);
    }

    Stream<Map.Entry<String, Long>> all(boolean reverse) {
        return reverse
                ? betweenReversed("", Long.MAX_VALUE, Long.MIN_VALUE)
                : between("", Long.MIN_VALUE, Long.MAX_VALUE);
    }
}
