package dev.connpool.benchmarks.soak;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;

/** What happened in a soak, and which of it breaks a promise. */
final class Tally {
    private final Map<String, Long> counts = new ConcurrentSkipListMap<>();
    private final Map<String, String> violations = new ConcurrentHashMap<>();

    void count(String event) {
        counts.merge(event, 1L, Long::sum);
    }

    /** Counts a broken promise, and keeps the first example of its kind. */
    void violation(String kind, String example) {
        count("VIOLATION: " + kind);
        violations.putIfAbsent(kind, example);
    }

    long countOf(String event) {
        return counts.getOrDefault(event, 0L);
    }

    boolean isClean() {
        return violations.isEmpty();
    }

    void print() {
        System.out.println("\n| Event | Count |\n|---|---|");
        counts.forEach((event, count) -> System.out.println("| " + event + " | " + count + " |"));
        violations.forEach((kind, example) -> System.out.println("\n" + kind + ", first: " + example));
    }
}
