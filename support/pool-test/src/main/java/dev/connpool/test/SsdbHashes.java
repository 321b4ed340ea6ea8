package dev.connpool.test;

import static dev.connpool.test.SsdbCommandTable.each;
import static dev.connpool.test.SsdbCommandTable.entries;
import static dev.connpool.test.SsdbCommandTable.increased;
import static dev.connpool.test.SsdbCommandTable.list;
import static dev.connpool.test.SsdbCommandTable.ok;

import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The hashes of the embedded SSDB server. */
final class SsdbHashes {
    private final NavigableMap<String, NavigableMap<String, String>> hashes = new TreeMap<>();

    void register(SsdbCommandTable table) {
        table.add("hget", 2, a -> ok(hash(a).get(a.text(1))));
        table.add("hexists", 2, a -> ok(hash(a).containsKey(a.text(1))));
        table.add("hsize", 1, a -> ok(hash(a).size()));
        table.add("hset", 3, a -> ok(put(a.key(0), a.key(1), a.text(2))));
        table.add("hdel", 2, a -> ok(remove(a, List.of(a.key(1)))));
        table.add("hincr", 2, a -> add(a, a.number(2, 1)));
        table.add("hdecr", 2, a -> add(a, -a.number(2, 1)));
        table.add("hclear", 1, a -> ok(remove(a, List.copyOf(hash(a).keySet()))));
        table.add("hgetall", 1, a -> entries(hash(a).entrySet().stream()));
        table.add("hscan", 4, a -> entries(a.range(1, hash(a), false)));
        table.add("hrscan", 4, a -> entries(a.range(1, hash(a), true)));
        table.add("hkeys", 4, a -> list(a.range(1, hash(a), false).map(Map.Entry::getKey)));
        table.add("hvals", 4, a -> list(a.range(1, hash(a), false).map(Map.Entry::getValue)));
        table.add("multi_hget", 2, a -> each(a.from(1), hash(a)::get));
        table.add("multi_hexists", 2, a -> each(a.from(1), hash(a)::containsKey));
        table.add("multi_hsize", 1, a -> each(a.all(), name -> hash(name).size()));
        table.add("multi_hdel", 2, a -> ok(remove(a, a.from(1))));
        table.addPairs("multi_hset", 1, this::putAll);
        table.addLists("hlist", "hrlist", hashes);
    }

    private NavigableMap<String, String> hash(SsdbArguments a) {
        return hash(a.text(0));
    }

    private NavigableMap<String, String> hash(String name) {
        return hashes.getOrDefault(name, new TreeMap<>());
    }

    private boolean put(String name, String field, String value) {
        if (name.isEmpty() || field.isEmpty()) {
            throw new SsdbArguments.Refusal();
        }
        return hashes.computeIfAbsent(name, created -> new TreeMap<>()).put(field, value) == null;
    }

    private List<String> putAll(SsdbArguments a) {
        int added = 0;
        for (SsdbArguments pair : a.pairs(1)) {
            added += put(a.key(0), pair.key(0), pair.text(1)) ? 1 : 0;
        }
        return ok(added);
    }

    private List<String> add(SsdbArguments a, long by) {
        String counter = increased(hash(a).get(a.text(1)), by);
        put(a.key(0), a.key(1), counter);
        return ok(counter);
    }

    private int remove(SsdbArguments a, List<String> fields) {
        NavigableMap<String, String> hash = hash(a);
        int before = hash.size();
        fields.forEach(hash::remove);
        if (hash.isEmpty()) {
            hashes.remove(a.text(0));
        }
        return before - hash.size();
    }
}
