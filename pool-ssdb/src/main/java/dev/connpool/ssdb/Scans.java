package dev.connpool.ssdb;

import static dev.connpool.ssdb.CommandBuilder.call;
import static dev.connpool.ssdb.CommandBuilder.present;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.connpool.ssdb.internal.Pager;
import dev.connpool.ssdb.internal.Pager.Action;
import dev.connpool.ssdb.internal.protocol.Request;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds the scans of one command: by key or by score. */
final class Scans<K, V> {
    private static final byte[] OPEN = {};

    /**
     * Sorts after every key. Given an empty start, the server's reverse scans begin at the one byte
     * 0xff, and so leave out the keys that start with it.
     */
    private static final byte[] TOP = greatestWithPrefix(OPEN);

    /** The sorted set in which the server keeps its own times to live. */
    private static final byte[] EXPIRY_SET = "\u00ff\u00ff\u00ff\u00ff\u00ff|EXPIRE_LIST|KV".getBytes(ISO_8859_1);

    private final RawCommands<K, V> commands;
    private final String command;
    private final boolean reverse;
    private final byte @Nullable [] name;

    private Scans(RawCommands<K, V> commands, String command, boolean reverse, byte @Nullable [] name) {
        this.commands = commands;
        this.command = command;
        this.reverse = reverse;
        this.name = name;
    }

    static <K, V> Scans<K, V> forward(RawCommands<K, V> commands, String command) {
        return new Scans<>(commands, command, false, null);
    }

    static <K, V> Scans<K, V> reverse(RawCommands<K, V> commands, String command) {
        return new Scans<>(commands, command, true, null);
    }

    /** The same scans within one hash or sorted set. */
    Scans<K, V> in(K container) {
        return new Scans<>(commands, command, reverse, encode(container));
    }

    Scan<Map.Entry<K, V>> entries(K after, K upTo) {
        return byKey(2, encode(after), encode(upTo), row -> Action.KEEP, this::entry);
    }

    Scan<Map.Entry<K, V>> entriesWithPrefix(K prefix) {
        byte[] bytes = encode(prefix);
        return byKey(2, justBefore(bytes), greatestWithPrefix(bytes), row -> Action.KEEP, this::entry);
    }

    Scan<K> keys(K after, K upTo) {
        return byKey(1, encode(after), encode(upTo), row -> Action.KEEP, this::key);
    }

    /** Names of sorted sets, without the server's own. */
    Scan<K> setNames(K after, K upTo) {
        Function<List<byte[]>, Action> filter =
                row -> Arrays.equals(row.get(0), EXPIRY_SET) ? Action.SKIP : Action.KEEP;
        return byKey(1, encode(after), encode(upTo), filter, this::key);
    }

    Scan<Scored<K>> byScore(long from, long to) {
        // The server's upper bound leaves out members that start with 0xff, so ask for one more.
        long end = reverse || to == Long.MAX_VALUE ? to : to + 1;
        Function<List<byte[]>, Action> filter = row -> reverse || score(row) <= to ? Action.KEEP : Action.STOP;
        Pager.Source source = (last, limit) -> {
            CommandBuilder<K, V> call = start();
            if (last.isEmpty()) {
                call.raw(reverse ? TOP : OPEN).number(from);
            } else {
                call.raw(last.get(0)).raw(last.get(1));
            }
            return call.number(end).number(limit).send().blocks();
        };
        return new Scan<>(() -> new Pager<>(2, source, filter, row -> new Scored<>(key(row), score(row))));
    }

    private <T> Scan<T> byKey(
            int width,
            byte[] after,
            byte[] upTo,
            Function<List<byte[]>, Action> filter,
            Function<List<byte[]>, T> decoder) {
        byte[] first = reverse && after.length == 0 ? TOP : after;
        Pager.Source source = (last, limit) -> {
            byte[] from = last.isEmpty() ? first : last.get(0);
            return start().raw(from).raw(upTo).number(limit).send().blocks();
        };
        return new Scan<>(() -> new Pager<>(width, source, filter, decoder));
    }

    private CommandBuilder<K, V> start() {
        CommandBuilder<K, V> call = call(commands, command);
        return name == null ? call : call.raw(name);
    }

    private byte[] encode(K key) {
        return commands.keyCodec()
                .encode(present(command, "a name or bound", key))
                .clone();
    }

    /** Decodes a copy, since the row may be the next page's start and the caller may change it. */
    private K key(List<byte[]> row) {
        return commands.keyCodec().decode(row.get(0).clone());
    }

    private Map.Entry<K, V> entry(List<byte[]> row) {
        return Map.entry(key(row), commands.valueCodec().decode(row.get(1)));
    }

    private static long score(List<byte[]> row) {
        return Long.parseLong(new String(row.get(1), ISO_8859_1));
    }

    /** A bound that only keys less than {@code prefix} come before. */
    private static byte[] justBefore(byte[] prefix) {
        int last = prefix.length - 1;
        if (last < 0 || prefix[last] == 0) {
            return Arrays.copyOf(prefix, Math.max(0, last));
        }
        byte[] bound = greatestWithPrefix(prefix);
        bound[last]--;
        return bound;
    }

    private static byte[] greatestWithPrefix(byte[] prefix) {
        byte[] bound = Arrays.copyOf(prefix, prefix.length + Request.MAX_KEY + 1);
        Arrays.fill(bound, prefix.length, bound.length, (byte) 0xff);
        return bound;
    }
}
