package dev.connpool.benchmarks.ssdb;

import static dev.connpool.benchmarks.ssdb.BareSocket.bytes;
import static dev.connpool.benchmarks.ssdb.BareSocket.message;
import static dev.connpool.benchmarks.ssdb.Race.check;

import dev.connpool.core.ServerAddress;
import dev.connpool.ssdb.SsdbClient;
import dev.connpool.ssdb.SsdbCommands;
import dev.connpool.ssdb.SsdbPipeline;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The median time of each kind of operation, beside the same requests on a bare socket, at small and large sizes. */
final class Operations implements AutoCloseable {
    private static final Duration EACH = Duration.ofMillis(400);
    private static final int LEAST_CALLS = 7;
    private static final String KEY = Main.PREFIX + "one";
    private static final String MANY = Main.PREFIX + "many:";

    private final SsdbClient ssdb;
    private final BareSocket socket;

    Operations(SsdbClient ssdb, ServerAddress address) throws IOException {
        this.ssdb = ssdb;
        this.socket = new BareSocket(address);
    }

    void run() throws IOException {
        System.out.printf("%-40s %12s %12s %7s%n", "median time", "ours, us", "bare, us", "ratio");
        counters();
        for (int size : List.of(100, 100_000, 1_000_000)) {
            values(size);
        }
        for (int count : List.of(100, 1_000, 10_000)) {
            batches(count);
        }
    }

    private void counters() throws IOException {
        ssdb.del(KEY);
        ssdb.zset(KEY, "m", 0);
        time("incr", () -> ssdb.incr(KEY, 0), message("incr", KEY, 0), message("ok", 0));
        time("exists", () -> ssdb.exists(KEY), message("exists", KEY), message("ok", 1));
        time("setx", () -> ssdb.setx(KEY, "v", Duration.ofHours(1)), message("setx", KEY, "v", 3600), message("ok", 1));
        time("zset", () -> ssdb.zset(KEY, "m", 1), message("zset", KEY, "m", 1), message("ok", 0));
        time("zget", () -> ssdb.zget(KEY, "m"), message("zget", KEY, "m"), message("ok", 1));
    }

    private void values(int size) throws IOException {
        SsdbCommands<String, byte[]> bytes = ssdb.bytes();
        String text = "v".repeat(size);
        byte[] value = bytes(text);
        String of = ", " + size + " bytes";
        String found = message("ok", text);
        bytes.hset(KEY, "f", value);
        time("set" + of, () -> bytes.set(KEY, value), message("set", KEY, text), message("ok", 1));
        time("get" + of, () -> bytes.get(KEY), message("get", KEY), found);
        time("get as text" + of, () -> ssdb.get(KEY), message("get", KEY), found);
        time("hset" + of, () -> bytes.hset(KEY, "f", value), message("hset", KEY, "f", text), message("ok", 0));
        time("hget" + of, () -> bytes.hget(KEY, "f"), message("hget", KEY, "f"), found);
        Runnable pushAndPop = () -> {
            bytes.qpushBack(KEY, value);
            bytes.qpopFront(KEY);
        };
        time(
                "qpush and qpop" + of,
                pushAndPop,
                message("qpush_back", KEY, text),
                message("ok", 1),
                message("qpop", KEY),
                found);
    }

    private void batches(int count) throws IOException {
        String value = "v".repeat(100);
        String of = ", " + count + " keys";
        String prefix = MANY + (100_000 + count) + ":";
        List<String> keys = IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
        Map<String, String> entries = new LinkedHashMap<>();
        keys.forEach(key -> entries.put(key, value));
        List<String> pairs = keys.stream().flatMap(key -> Stream.of(key, value)).toList();
        String multiSet = headed("multi_set", pairs);
        String multiGet = headed("multi_get", keys);
        String found = headed("ok", pairs);
        String gets = keys.stream().map(key -> message("get", key)).collect(Collectors.joining());
        String sets = keys.stream().map(key -> message("set", key, value)).collect(Collectors.joining());

        // Reads go first: a scan slows down with each old version of a key that the server steps over.
        ssdb.multiSet(entries);
        ssdb.set(prefix + "~~", "ends the range");
        Runnable scan = () -> check(ssdb.scan(prefix, prefix + "~").stream().count() == count);
        time("scan" + of, scan, message("scan", prefix, prefix + "~", -1), found);
        time("multiGet" + of, () -> ssdb.multiGet(keys), multiGet, found);
        time(
                "pipeline of get" + of,
                () -> pipe(keys, SsdbPipeline::get),
                gets,
                message("ok", value).repeat(count));
        time("multiSet" + of, () -> ssdb.multiSet(entries), multiSet, message("ok", count));
        time(
                "pipeline of set" + of,
                () -> pipe(keys, (p, key) -> p.set(key, value)),
                sets,
                message("ok", 1).repeat(count));
    }

    private void pipe(List<String> keys, BiConsumer<SsdbPipeline<String, String>, String> add) {
        SsdbPipeline<String, String> pipeline = ssdb.pipeline();
        keys.forEach(key -> add.accept(pipeline, key));
        check(pipeline.execute().size() == keys.size());
    }

    /** Alternates our call with the bare exchanges, which are given as a request and its reply in turn. */
    private void time(String name, Runnable ours, String... exchanges) throws IOException {
        List<byte[]> wire = Arrays.stream(exchanges).map(BareSocket::bytes).toList();
        long[] ourTimes = new long[100_000];
        long[] bareTimes = new long[ourTimes.length];
        long end = System.nanoTime() + EACH.toNanos();
        int calls = 0;
        for (; calls < LEAST_CALLS || (calls < ourTimes.length && System.nanoTime() < end); calls++) {
            long start = System.nanoTime();
            ours.run();
            long middle = System.nanoTime();
            for (int i = 0; i < wire.size(); i += 2) {
                socket.exchange(wire.get(i), wire.get(i + 1).length);
            }
            ourTimes[calls] = middle - start;
            bareTimes[calls] = System.nanoTime() - middle;
        }
        double our = median(ourTimes, calls);
        double bare = median(bareTimes, calls);
        System.out.printf("%-40s %,12.1f %,12.1f %7.2f%n", name, our, bare, our / bare);
    }

    private static double median(long[] nanos, int count) {
        Arrays.sort(nanos, 0, count);
        return nanos[count / 2] / 1e3;
    }

    private static String headed(String head, List<String> blocks) {
        return message(Stream.concat(Stream.of(head), blocks.stream()).toArray());
    }

    @Override
    public void close() throws IOException {
        ssdb.multiDel(ssdb.keys(MANY, MANY + "~").stream().toList());
        ssdb.del(KEY);
        ssdb.hclear(KEY);
        ssdb.zclear(KEY);
        socket.close();
    }
}
