package dev.connpool.test;

import static dev.connpool.test.SsdbArguments.position;
import static dev.connpool.test.SsdbCommandTable.each;
import static dev.connpool.test.SsdbCommandTable.entries;
import static dev.connpool.test.SsdbCommandTable.increased;
import static dev.connpool.test.SsdbCommandTable.ok;

import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The plain keys of the embedded SSDB server. */
final class SsdbKeys {
    private static final int MAX_BIT = 1 << 30;

    private final NavigableMap<String, String> values = new TreeMap<>();

    /** When keys expire, in milliseconds. Only deleting a key takes it out; setting it again does not. */
    private final SsdbScores deadlines = new SsdbScores();

    void register(SsdbCommandTable table) {
        table.add("get", 1, a -> ok(values.get(a.text(0))));
        table.add("exists", 1, a -> ok(values.containsKey(a.text(0))));
        table.add("getset", 2, a -> ok(put(a)));
        table.add("set", 2, this::set);
        table.add("setx", 3, a -> expireIn(a.key(0), a.number(2), set(a)));
        table.add("setnx", 2, a -> values.containsKey(a.key(0)) || a.key(0).isEmpty() ? ok(false) : set(a));
        table.add("del", 1, a -> delete(List.of(a.key(0))));
        table.add(
                "expire",
                2,
                a -> values.containsKey(a.text(0)) ? expireIn(a.text(0), a.number(1), ok(true)) : ok(false));
        table.add("ttl", 1, this::ttl);
        table.add("incr", 1, a -> add(a.key(0), a.number(1, 1)));
        table.add("decr", 1, a -> add(a.key(0), -a.number(1, 1)));
        table.add("strlen", 1, a -> ok(value(a).length()));
        table.add("substr", 1, a -> ok(substring(value(a), a.number(1, 0), a.number(2, Integer.MAX_VALUE))));
        table.add("bitcount", 1, a -> ok(slice(a).chars().map(Integer::bitCount).sum()));
        table.add("getrange", 1, a -> ok(slice(a)));
        table.add("getbit", 2, a -> ok(bit(value(a), a.limit(1))));
        table.add("setbit", 3, this::setBit);
        table.add("multi_get", 1, a -> each(a.all(), values::get));
        table.add("multi_exists", 1, a -> each(a.all(), values::containsKey));
        table.add("multi_del", 1, a -> delete(a.all()));
        table.addPairs("multi_set", 0, a -> setAll(a.pairs(0)));
        table.add("scan", 3, a -> entries(a.range(0, values, false)));
        table.add("rscan", 3, a -> entries(a.range(0, values, true)));
        table.addLists("keys", "rkeys", values);
    }

    /** Removes the keys whose time is up. */
    void expire() {
        List<String> due = deadlines
                .between("", Long.MIN_VALUE, System.currentTimeMillis())
                .map(Map.Entry::getKey)
                .toList();
        delete(due);
    }

    private String value(SsdbArguments a) {
        return values.getOrDefault(a.text(0), "");
    }

    /** The real server drops a write to the empty key without complaint. */
    private @Nullable String put(SsdbArguments a) {
        return a.key(0).isEmpty() ? null : values.put(a.key(0), a.text(1));
    }

    private List<String> set(SsdbArguments a) {
        put(a);
        return ok(true);
    }

    private List<String> setAll(List<SsdbArguments> pairs) {
        if (pairs.stream().anyMatch(pair -> pair.text(0).isEmpty() || SsdbArguments.isTooLong(pair.text(0)))) {
            return ok(0);
        }
        pairs.forEach(this::put);
        return ok(pairs.size());
    }

    private List<String> delete(List<String> keys) {
        keys.forEach(values::remove);
        keys.forEach(deadlines::remove);
        return ok(keys.size());
    }

    private List<String> expireIn(String key, long seconds, List<String> reply) {
        deadlines.put(key, System.currentTimeMillis() + 1000L * (int) seconds);
        return reply;
    }

    private List<String> ttl(SsdbArguments a) {
        Long deadline = deadlines.get(a.text(0));
        return ok(deadline == null ? -1 : (deadline - System.currentTimeMillis()) / 1000);
    }

    private List<String> add(String key, long by) {
        return ok(values.compute(key, (same, counter) -> increased(counter, by)));
    }

    private List<String> setBit(SsdbArguments a) {
        if (a.limit(1) > MAX_BIT) {
            return List.of("client_error", "offset is out of range [0, " + MAX_BIT + "]");
        }
        int offset = (int) a.limit(1);
        String old = value(a);
        char[] bytes = (old + "\0".repeat(Math.max(0, offset / 8 + 1 - old.length()))).toCharArray();
        int mask = 0x80 >> (offset % 8);
        bytes[offset / 8] = (char) (a.number(2) == 1 ? bytes[offset / 8] | mask : bytes[offset / 8] & ~mask);
        values.put(a.key(0), new String(bytes));
        return ok(bit(old, offset));
    }

    private static boolean bit(String value, long offset) {
        return offset / 8 < value.length() && (value.charAt((int) (offset / 8)) & (0x80 >> (offset % 8))) != 0;
    }

    /** The bytes from one index to another, both of which count back if negative. */
    private String slice(SsdbArguments a) {
        String value = value(a);
        long first = position(a.number(1, 0), value.length());
        long last = position(a.number(2, -1), value.length());
        return first < 0 ? "" : substring(value, first, Math.max(0, last - first + 1));
    }

    /** A negative size leaves that many bytes off the end. */
    private static String substring(String value, long start, long size) {
        long from = position(start, value.length());
        long to = Math.min(value.length(), size < 0 ? value.length() + size : from + size);
        return from < 0 || from >= to ? "" : value.substring((int) from, (int) to);
    }
}
