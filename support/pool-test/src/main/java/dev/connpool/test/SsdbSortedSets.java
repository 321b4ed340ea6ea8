package dev.connpool.test;

import static dev.connpool.test.SsdbArguments.position;
import static dev.connpool.test.SsdbCommandTable.each;
import static dev.connpool.test.SsdbCommandTable.entries;
import static dev.connpool.test.SsdbCommandTable.list;
import static dev.connpool.test.SsdbCommandTable.ok;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The sorted sets of the embedded SSDB server. */
final class SsdbSortedSets {
    private final NavigableMap<String, SsdbScores> sets = new TreeMap<>();

    void register(SsdbCommandTable table) {
        table.add("zget", 2, a -> ok(set(a).get(a.text(1))));
        table.add("zexists", 2, a -> ok(set(a).get(a.text(1)) != null));
        table.add("zsize", 1, a -> ok(set(a).size()));
        table.add("zset", 3, a -> ok(put(a.key(0), a.key(1), a.number(2))));
        table.add("zdel", 2, a -> ok(remove(a, List.of(a.key(1)))));
        table.add("zincr", 2, a -> add(a, a.number(2, 1)));
        table.add("zdecr", 2, a -> add(a, -a.number(2, 1)));
        table.add("zclear", 1, a -> ok(remove(a, members(set(a).all(false)))));
        table.add("zrank", 2, a -> rank(a, false));
        table.add("zrrank", 2, a -> rank(a, true));
        table.add("zrange", 3, a -> entries(set(a).all(false).skip(a.limit(1)).limit(a.limit(2))));
        table.add("zrrange", 3, a -> entries(set(a).all(true).skip(a.limit(1)).limit(a.limit(2))));
        table.add("zscan", 5, a -> entries(scan(a)));
        table.add("zkeys", 5, a -> list(members(scan(a)).stream()));
        table.add("zrscan", 5, a -> entries(reverseScan(a)));
        table.add("zcount", 3, a -> ok(byScore(a).count()));
        table.add("zsum", 3, a -> ok(byScore(a).mapToLong(Map.Entry::getValue).sum()));
        table.add("zavg", 3, this::mean);
        table.add("zremrangebyscore", 3, a -> ok(remove(a, members(byScore(a)))));
        table.add("zremrangebyrank", 3, a -> ok(remove(a, members(byRank(a)))));
        table.add("zpop_front", 2, a -> pop(a, false));
        table.add("zpop_back", 2, a -> pop(a, true));
        table.add("multi_zget", 2, a -> each(a.from(1), set(a)::get));
        table.add("multi_zexists", 2, a -> each(a.from(1), member -> set(a).get(member) != null));
        table.add("multi_zsize", 1, a -> each(a.all(), name -> set(name).size()));
        table.add("multi_zdel", 2, a -> ok(remove(a, a.from(1))));
        table.addPairs("multi_zset", 1, this::putAll);
        table.addLists("zlist", "zrlist", sets);
    }

    private SsdbScores set(SsdbArguments a) {
        return set(a.text(0));
    }

    private SsdbScores set(String name) {
        return Objects.requireNonNullElseGet(sets.get(name), SsdbScores::new);
    }

    private boolean put(String name, String member, long score) {
        return !name.isEmpty()
                && !member.isEmpty()
                && sets.computeIfAbsent(name, created -> new SsdbScores()).put(member, score);
    }

    private List<String> putAll(SsdbArguments a) {
        int before = set(a).size();
        a.pairs(1).forEach(pair -> put(a.key(0), pair.key(0), pair.number(1)));
        return ok(set(a).size() - before);
    }

    private List<String> add(SsdbArguments a, long by) {
        long score = scoreOr(a, 0) + by;
        put(a.key(0), a.key(1), score);
        return ok(score);
    }

    private int remove(SsdbArguments a, List<String> members) {
        SsdbScores set = set(a);
        int before = set.size();
        members.forEach(set::remove);
        sets.computeIfPresent(a.text(0), (name, rest) -> rest.size() == 0 ? null : rest);
        return before - set.size();
    }

    private List<String> pop(SsdbArguments a, boolean reverse) {
        List<Map.Entry<String, Long>> popped =
                set(a).all(reverse).limit(a.limit(1)).toList();
        remove(a, members(popped.stream()));
        return entries(popped.stream());
    }

    private List<String> rank(SsdbArguments a, boolean reverse) {
        int rank = members(set(a).all(reverse)).indexOf(a.text(1));
        return ok(rank < 0 ? null : rank);
    }

    private List<String> mean(SsdbArguments a) {
        // As on the real server, the sum wraps at 64 bits.
        OptionalDouble mean = byScore(a).mapToLong(Map.Entry::getValue).average();
        return ok(mean.isEmpty() ? "nan" : String.format(Locale.ROOT, "%f", mean.getAsDouble()));
    }

    private long scoreOr(SsdbArguments a, long absent) {
        return Objects.requireNonNullElse(set(a).get(a.text(1)), absent);
    }

    private Stream<Map.Entry<String, Long>> scan(SsdbArguments a) {
        long min = a.number(2, scoreOr(a, Long.MIN_VALUE));
        return set(a).between(a.text(1), min, a.number(3, Long.MAX_VALUE)).limit(a.limit(4));
    }

    private Stream<Map.Entry<String, Long>> reverseScan(SsdbArguments a) {
        String before = a.text(1).isEmpty() && !a.text(2).isEmpty() ? SsdbArguments.HIGHEST : a.text(1);
        long max = a.number(2, scoreOr(a, Long.MAX_VALUE));
        return set(a).betweenReversed(before, max, a.number(3, Long.MIN_VALUE)).limit(a.limit(4));
    }

    private Stream<Map.Entry<String, Long>> byScore(SsdbArguments a) {
        return set(a).between("", a.number(1, Long.MIN_VALUE), a.number(2, Long.MAX_VALUE));
    }

    private Stream<Map.Entry<String, Long>> byRank(SsdbArguments a) {
        int size = set(a).size();
        long first = Math.max(0, position(a.number(1), size));
        long last = Math.min(size, position(a.number(2), size));
        return set(a).all(false).limit(Math.max(0, last + 1)).skip(first);
    }

    private static List<String> members(Stream<Map.Entry<String, Long>> entries) {
        return entries.map(Map.Entry::getKey).toList();
    }
}
