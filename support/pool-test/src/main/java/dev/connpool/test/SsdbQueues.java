package dev.connpool.test;

import static dev.connpool.test.SsdbArguments.position;
import static dev.connpool.test.SsdbCommandTable.list;
import static dev.connpool.test.SsdbCommandTable.ok;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The queues of the embedded SSDB server. */
final class SsdbQueues {
    /** Each queue's items under consecutive numbers, which grow in both directions. */
    private final NavigableMap<String, NavigableMap<Long, String>> queues = new TreeMap<>();

    void register(SsdbCommandTable table) {
        table.add("qsize", 1, a -> ok(queue(a).size()));
        table.add("qfront", 1, a -> get(a, 0));
        table.add("qback", 1, a -> get(a, -1));
        table.add("qget", 2, a -> get(a, a.number(1)));
        table.add("qset", 3, this::set);
        table.add("qpush", 2, a -> push(a, false));
        table.add("qpush_back", 2, a -> push(a, false));
        table.add("qpush_front", 2, a -> push(a, true));
        table.add("qpop", 1, a -> pop(a, true));
        table.add("qpop_front", 1, a -> pop(a, true));
        table.add("qpop_back", 1, a -> pop(a, false));
        table.add("qtrim_front", 1, a -> ok(take(a, true, count(a)).size()));
        table.add("qtrim_back", 1, a -> ok(take(a, false, count(a)).size()));
        table.add("qclear", 1, a -> ok(take(a, true, Long.MAX_VALUE).size()));
        table.add("qslice", 3, a -> slice(a, a.number(2)));
        table.add("qrange", 3, a -> slice(a, a.number(2) < 0 ? -1 : a.number(1) + a.number(2) - 1));
        table.addLists("qlist", "qrlist", queues);
    }

    private NavigableMap<Long, String> queue(SsdbArguments a) {
        return queues.getOrDefault(a.text(0), new TreeMap<>());
    }

    /** The number of the item at an index, whether or not there is one. */
    private long number(SsdbArguments a, long index) {
        NavigableMap<Long, String> queue = queue(a);
        return queue.isEmpty() ? 0 : queue.firstKey() + position(index, queue.size());
    }

    private List<String> get(SsdbArguments a, long index) {
        return ok(queue(a).get(number(a, index)));
    }

    private List<String> set(SsdbArguments a) {
        if (queue(a).replace(number(a, a.number(1)), a.text(2)) == null) {
            throw new SsdbArguments.Refusal("index out of range");
        }
        return List.of("ok");
    }

    private List<String> push(SsdbArguments a, boolean front) {
        NavigableMap<Long, String> queue = queues.computeIfAbsent(a.key(0), created -> new TreeMap<>());
        for (String item : a.from(1)) {
            queue.put(front ? number(a, 0) - 1 : number(a, -1) + 1, item);
        }
        return ok(queue.size());
    }

    private List<String> pop(SsdbArguments a, boolean front) {
        List<String> items = take(a, front, count(a));
        return items.isEmpty() && count(a) == 1 ? ok(null) : list(items.stream());
    }

    private List<String> take(SsdbArguments a, boolean front, long count) {
        NavigableMap<Long, String> queue = front ? queue(a) : queue(a).descendingMap();
        List<String> items = new ArrayList<>();
        while (items.size() < count && !queue.isEmpty()) {
            items.add(queue.remove(queue.firstKey()));
        }
        if (queue.isEmpty()) {
            queues.remove(a.text(0));
        }
        return items;
    }

    /** As on the real server, a range that starts outside the queue is empty. */
    private List<String> slice(SsdbArguments a, long last) {
        long from = number(a, a.number(1));
        long to = number(a, Math.min(last, queue(a).size()));
        boolean inside = from <= to && queue(a).containsKey(from);
        return list(inside ? queue(a).subMap(from, true, to, true).values().stream() : Stream.empty());
    }

    private static long count(SsdbArguments a) {
        return a.all().size() > 1 ? a.limit(1) : 1;
    }
}
