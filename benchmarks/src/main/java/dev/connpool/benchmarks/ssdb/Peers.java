package dev.connpool.benchmarks.ssdb;

import static dev.connpool.benchmarks.ssdb.BareSocket.bytes;
import static dev.connpool.benchmarks.ssdb.BareSocket.message;
import static dev.connpool.benchmarks.ssdb.Race.check;
import static java.util.stream.Collectors.joining;

import dev.connpool.core.ServerAddress;
import dev.connpool.ssdb.SsdbClient;
import dev.connpool.ssdb.SsdbPipeline;
import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.nutz.ssdb4j.SSDBs;
import org.nutz.ssdb4j.spi.Response;
import org.nutz.ssdb4j.spi.SSDB;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisClient;

/** Single calls and batches by each client, on 10 connections, over 10,000 keys with values of 100 bytes. */
final class Peers implements AutoCloseable {
    private static final int KEYS = 10_000;
    private static final int BATCH = 100;
    private static final String VALUE = "v".repeat(100);
    private static final String HASH = Main.PREFIX + "hash";

    private final List<String> keys =
            IntStream.range(0, KEYS).mapToObj(i -> Main.PREFIX + "peer:" + i).toList();
    private final Queue<BareSocket> sockets = new ConcurrentLinkedQueue<>();
    private final SsdbClient ours;
    private final SSDB ssdb4j;
    private final RedisClient jedis;
    private final int rounds;

    Peers(SsdbClient ours, ServerAddress address, int rounds) throws IOException {
        this.ours = ours;
        this.rounds = rounds;
        ssdb4j = SSDBs.pool(address.host(), address.port(), 30_000, tenConnections());
        // SSDB knows neither HELLO nor CLIENT SETINFO.
        var plain = DefaultJedisClientConfig.builder()
                .autoNegotiateProtocol(false)
                .clientSetInfoConfig(ClientSetInfoConfig.DISABLED)
                .build();
        jedis = RedisClient.builder()
                .hostAndPort(address.host(), address.port())
                .clientConfig(plain)
                .poolConfig(Peers.<Connection>tenConnections())
                .build();
        for (int i = 0; i < Main.CONNECTIONS; i++) {
            sockets.add(new BareSocket(address));
        }
        SsdbPipeline<String, String> filling = ours.pipeline();
        keys.forEach(key -> filling.set(key, VALUE).hset(HASH, key, VALUE));
        filling.execute();
    }

    void singleCalls(int threads) throws Exception {
        int bareThreads = Math.min(threads, Main.CONNECTIONS);
        new Race("get, threads: " + threads, rounds)
                .add(
                        "ConnPool",
                        threads,
                        n -> check(VALUE.equals(ours.get(key(n)).orElseThrow())))
                .add(
                        "ssdb4j",
                        threads,
                        n -> check(VALUE.equals(ssdb4j.get(key(n)).asString())))
                .add("Jedis", threads, n -> check(VALUE.equals(jedis.get(key(n)))))
                .add("bare socket", bareThreads, bare(1, key -> message("get", key), message("ok", VALUE)))
                .run();
        new Race("set, threads: " + threads, rounds)
                .add("ConnPool", threads, n -> ours.set(key(n), VALUE))
                .add("ssdb4j", threads, n -> check(ssdb4j.set(key(n), VALUE).ok()))
                .add("Jedis", threads, n -> check("OK".equals(jedis.set(key(n), VALUE))))
                .add("bare socket", bareThreads, bare(1, key -> message("set", key, VALUE), message("ok", 1)))
                .run();
        new Race("hget, threads: " + threads, rounds)
                .add(
                        "ConnPool",
                        threads,
                        n -> check(VALUE.equals(ours.hget(HASH, key(n)).orElseThrow())))
                .add(
                        "ssdb4j",
                        threads,
                        n -> check(VALUE.equals(ssdb4j.hget(HASH, key(n)).asString())))
                .add("Jedis", threads, n -> check(VALUE.equals(jedis.hget(HASH, key(n)))))
                .add("bare socket", bareThreads, bare(1, key -> message("hget", HASH, key), message("ok", VALUE)))
                .run();
        new Race("hset, threads: " + threads, rounds)
                .add("ConnPool", threads, n -> check(!ours.hset(HASH, key(n), VALUE)))
                .add(
                        "ssdb4j",
                        threads,
                        n -> check(ssdb4j.hset(HASH, key(n), VALUE).ok()))
                .add("Jedis", threads, n -> check(jedis.hset(HASH, key(n), VALUE) == 0))
                .add("bare socket", bareThreads, bare(1, key -> message("hset", HASH, key, VALUE), message("ok", 0)))
                .run();
    }

    void batches() throws Exception {
        batch("get", SsdbPipeline::get, SSDB::get, Pipeline::get)
                .add("bare socket", 1, bare(BATCH, key -> message("get", key), message("ok", VALUE)))
                .run();
        batch("set", (p, key) -> p.set(key, VALUE), (b, key) -> b.set(key, VALUE), (p, key) -> p.set(key, VALUE))
                .add("bare socket", 1, bare(BATCH, key -> message("set", key, VALUE), message("ok", 1)))
                .run();
        batch(
                        "hset",
                        (p, key) -> p.hset(HASH, key, VALUE),
                        (b, key) -> b.hset(HASH, key, VALUE),
                        (p, key) -> p.hset(HASH, key, VALUE))
                .add("bare socket", 1, bare(BATCH, key -> message("hset", HASH, key, VALUE), message("ok", 0)))
                .run();
    }

    private Race batch(
            String command,
            BiConsumer<SsdbPipeline<String, String>, String> byUs,
            BiConsumer<SSDB, String> bySsdb4j,
            BiConsumer<Pipeline, String> byJedis) {
        return new Race("batches of 100 " + command, rounds)
                .add("ConnPool", 1, n -> {
                    SsdbPipeline<String, String> pipeline = ours.pipeline();
                    eachOfBatch(n, key -> byUs.accept(pipeline, key));
                    check(pipeline.execute().stream()
                            .allMatch(reply -> reply.text().isPresent()));
                })
                .add("ssdb4j", 1, n -> {
                    SSDB batch = ssdb4j.batch();
                    eachOfBatch(n, key -> bySsdb4j.accept(batch, key));
                    check(batch.exec().stream().allMatch(Response::ok));
                })
                .add("Jedis", 1, n -> {
                    try (Pipeline pipeline = jedis.pipelined()) {
                        eachOfBatch(n, key -> byJedis.accept(pipeline, key));
                        check(pipeline.syncAndReturnAll().stream().noneMatch(Exception.class::isInstance));
                    }
                });
    }

    /** Sends {@code size} prepared requests at once. There are never more threads than sockets. */
    private Race.Work bare(int size, Function<String, String> request, String reply) {
        List<byte[]> prepared = IntStream.range(0, KEYS / size)
                .mapToObj(i -> bytes(keys.subList(i * size, (i + 1) * size).stream()
                        .map(request)
                        .collect(joining())))
                .toList();
        return n -> {
            BareSocket socket = sockets.remove();
            socket.exchange(prepared.get(n % prepared.size()), size * reply.length());
            sockets.add(socket);
        };
    }

    private void eachOfBatch(int random, Consumer<String> action) {
        int first = random % (KEYS / BATCH) * BATCH;
        keys.subList(first, first + BATCH).forEach(action);
    }

    private String key(int random) {
        return keys.get(random % KEYS);
    }

    private static <T> GenericObjectPoolConfig<T> tenConnections() {
        GenericObjectPoolConfig<T> config = new GenericObjectPoolConfig<>();
        config.setMaxTotal(Main.CONNECTIONS);
        config.setMaxIdle(Main.CONNECTIONS);
        return config;
    }

    @Override
    public void close() throws IOException {
        ours.multiDel(keys);
        ours.hclear(HASH);
        ssdb4j.close();
        jedis.close();
        for (BareSocket socket : sockets) {
            socket.close();
        }
    }
}
