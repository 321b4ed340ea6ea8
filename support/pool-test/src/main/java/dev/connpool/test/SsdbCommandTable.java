package dev.connpool.test;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The commands of the embedded SSDB server, run one at a time, and the shapes of their replies. */
final class SsdbCommandTable {
    private record Command(int arguments, Function<SsdbArguments, List<String>> action) {}

    /** The commands that keep to the key range. As on the real server, their {@code multi_} forms do not. */
    private static final Set<String> RANGED = Set.of(
            "get set setx setnx getset del exists expire ttl incr decr strlen substr getrange getbit setbit bitcount countbit"
                    .split(" "));

    private final Map<String, Command> commands = new HashMap<>();
    private final SsdbKeys keys = new SsdbKeys();
    private String rangeAfter = "";
    private String rangeUpTo = "";

    SsdbCommandTable() {
        add("ping", 0, arguments -> List.of("ok"));
        add("version", 0, arguments -> ok("1.9.8"));
        add("get_kv_range", 0, arguments -> List.of("ok", rangeAfter, rangeUpTo));
        add("set_kv_range", 2, arguments -> {
            rangeAfter = arguments.all().get(0);
            rangeUpTo = arguments.all().get(1);
            return List.of("ok");
        });
        keys.register(this);
        new SsdbHashes().register(this);
        new SsdbSortedSets().register(this);
        new SsdbQueues().register(this);
    }

    /** Adds a command that needs at least so many arguments. */
    void add(String name, int arguments, Function<SsdbArguments, List<String>> action) {
        commands.put(name, new Command(arguments, action));
    }

    /** Adds a command that takes {@code before} arguments and then whole pairs. */
    void addPairs(String name, int before, Function<SsdbArguments, List<String>> action) {
        add(name, before + 2, a -> (a.all().size() - before) % 2 == 0 ? action.apply(a) : List.of("client_error"));
    }

    /** Adds a command and its reverse, which list the keys of a map. */
    void addLists(String forward, String reverse, NavigableMap<String, ?> map) {
        add(forward, 3, a -> list(a.range(0, map, false).map(Map.Entry::getKey)));
        add(reverse, 3, a -> list(a.range(0, map, true).map(Map.Entry::getKey)));
    }

    synchronized List<String> run(List<String> request) {
        Command command = commands.get(request.get(0));
        if (command == null) {
            return List.of("client_error", "Unknown Command: " + request.get(0));
        }
        if (request.size() <= command.arguments()) {
            return List.of("client_error", "wrong number of arguments");
        }
        if (RANGED.contains(request.get(0)) && !isInRange(request.get(1))) {
            return List.of("out_of_range");
        }
        keys.expire();
        try {
            return command.action().apply(new SsdbArguments(request.subList(1, request.size())));
        } catch (SsdbArguments.Refusal refusal) {
            return refusal.reply();
        }
    }

    private boolean isInRange(String key) {
        return (rangeAfter.isEmpty() || key.compareTo(rangeAfter) > 0)
                && (rangeUpTo.isEmpty() || key.compareTo(rangeUpTo) <= 0);
    }

    /** A value, or a miss for null. */
    static List<String> ok(@Nullable Object value) {
        return value == null ? List.of("not_found") : List.of("ok", text(value));
    }

    static List<String> list(Stream<?> values) {
        return Stream.concat(Stream.of("ok"), values.map(SsdbCommandTable::text))
                .toList();
    }

    static List<String> entries(Stream<? extends Map.Entry<String, ?>> entries) {
        return list(entries.flatMap(entry -> Stream.of(entry.getKey(), entry.getValue())));
    }

    /** Each key with its answer, leaving out those that have none. */
    static List<String> each(List<String> keys, Function<String, @Nullable Object> answer) {
        return list(keys.stream().flatMap(key -> {
            Object value = answer.apply(key);
            return value == null ? Stream.empty() : Stream.of(key, value);
        }));
    }

    /** Adds to a counter that is stored as text. */
    static String increased(@Nullable String counter, long by) {
        try {
            return Long.toString(by + (counter == null || counter.isEmpty() ? 0 : Long.parseLong(counter)));
        } catch (NumberFormatException e) {
            throw new SsdbArguments.Refusal("value is not an integer or out of range");
        }
    }

    private static String text(Object value) {
        return value instanceof Boolean flag ? (flag ? "1" : "0") : value.toString();
    }
}
