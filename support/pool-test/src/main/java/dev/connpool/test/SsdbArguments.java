package dev.connpool.test;

import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What follows a command's name, read as leniently as the real server reads it. */
record SsdbArguments(List<String> all) {
    /** Where the server starts an open reverse range, and ends a score's members. Greater keys are left out. */
    static final String HIGHEST = "\u00ff";

    private static final int MAX_KEY = 255;

    /** Ends a command with the status {@code error}. */
    static final class Refusal extends RuntimeException {
        private final transient List<String> reply;

        Refusal(String... reason) {
            this.reply = Stream.concat(Stream.of("error"), Stream.of(reason)).toList();
        }

        List<String> reply() {
            return reply;
        }
    }

    /** The key, if it is short enough to be written. */
    static String writable(String key) {
        if (isTooLong(key)) {
            throw new Refusal();
        }
        return key;
    }

    static boolean isTooLong(String key) {
        return key.length() > MAX_KEY;
    }

    /** The position of an index that counts back from the end if it is negative. */
    static long position(long index, int size) {
        return index < 0 ? size + index : index;
    }

    String text(int index) {
        return all.get(index);
    }

    String key(int index) {
        return writable(text(index));
    }

    /** The number at {@code index}; 0 if it is malformed. */
    long number(int index) {
        try {
            return Long.parseLong(text(index));
        } catch (NumberFormatException e) {
            return 0;
        }
    }

    long number(int index, long absent) {
        return index >= all.size() || text(index).isEmpty() ? absent : number(index);
    }

    /** An unsigned number, so that a negative one is no limit. */
    long limit(int index) {
        return number(index) < 0 ? Long.MAX_VALUE : number(index);
    }

    List<String> from(int index) {
        return all.subList(index, all.size());
    }

    /** The arguments from {@code index} on, two at a time. */
    List<SsdbArguments> pairs(int index) {
        return IntStream.range(0, (all.size() - index) / 2)
                .mapToObj(pair -> new SsdbArguments(from(index + 2 * pair)))
                .toList();
    }

    /** The entries named by the start (exclusive), end (inclusive) and limit at {@code index}. */
    <V> Stream<Map.Entry<String, V>> range(int index, NavigableMap<String, V> map, boolean reverse) {
        String start = text(index);
        String end = text(index + 1);
        NavigableMap<String, V> rest = reverse
                ? map.headMap(start.isEmpty() ? HIGHEST : start, false).descendingMap()
                : map.tailMap(start, false);
        int direction = reverse ? -1 : 1;
        return rest.entrySet().stream()
                .takeWhile(entry -> end.isEmpty() || direction * entry.getKey().compareTo(end) <= 0)
                .limit(limit(index + 2));
    }
}
