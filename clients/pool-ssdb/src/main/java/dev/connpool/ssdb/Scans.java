package dev.connpool.ssdb;

import static dev.connpool.ssdb.CommandBuilder.call;
import static dev.connpool.ssdb.CommandBuilder.present;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.connpool.ssdb.internal.Pager;
import dev.connpool.ssdb.internal.Pager.Rows;
import dev.connpool.ssdb.internal.protocol.Request;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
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
        return scan(Rows.VALUES, byKey(encode(after), encode(upTo)), this::entry);
    }

    Scan<Map.Entry<K, V>> entriesWithPrefix(K prefix) {
        byte[] bytes = encode(prefix);
        return scan(Rows.VALUES, byKey(justBefore(bytes), greatestWithPrefix(bytes)), this::entry);
    }

    Scan<K> keys(K after, K upTo) {
        return scan(Rows.KEYS, byKey(encode(after), encode(upTo)), (key, same) -> key(key));
    }

    /** Names of sorted sets, without the server's own. One more is asked for, in case that is among them. */
    Scan<K> setNames(K after, K upTo) {
        Pager.Source all = byKey(encode(after), encode(upTo));
        Pager.Source source = (last, limit) -> all.after(last, limit + 1).stream()
                .filter(set -> !Arrays.equals(set, EXPIRY_SET))
                .limit(limit)
                .toList();
        return scan(Rows.KEYS, source, (key, same) -> key(key));
    }

    Scan<Scored<K>> byScore(long from, long to) {
        // The server's upper bound leaves out members that start with 0xff, so ask for one more score and drop it.
        long end = reverse || to == Long.MAX_VALUE ? to : to + 1;
        Pager.Source source = (last, limit) -> {
            CommandBuilder<K, V> call = start();
            if (last.isEmpty()) {
                call.raw(reverse ? TOP : OPEN).number(from);
            } else {
                call.raw(last.get(0)).raw(last.get(1));
            }
            List<byte[]> page = call.number(end).number(limit).send().blocks();
            int size = page.size();
            while (!reverse && size > 0 && score(page.get(size - 1)) > to) {
                size -= 2;
            }
            return page.subList(0, size);
        };
        return scan(Rows.SCORES, source, (member, score) -> new Scored<>(key(member), score(score)));
    }

    private Pager.Source byKey(byte[] after, byte[] upTo) {
        byte[] first = reverse && after.length == 0 ? TOP : after;
        return (last, limit) -> {
            byte[] from = last.isEmpty() ? first : last.get(0);
            return start().raw(from).raw(upTo).number(limit).send().blocks();
        };
    }

    private static <T> Scan<T> scan(Rows rows, Pager.Source source, Pager.Decoder<T> decoder) {
        return new Scan<>(() -> new Pager<>(rows, source, decoder));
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

    private K key(byte[] key) {
        return commands.keyCodec().decode(key);
    }

    private Map.Entry<K, V> entry(byte[] key, byte[] value) {
        return Map.entry(key(key), commands.valueCodec().decode(value));
    }

    private static long score(byte[] score) {
        return Long.parseLong(new String(score, ISO_8859_1));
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
