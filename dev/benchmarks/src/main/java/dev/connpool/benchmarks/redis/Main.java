package dev.connpool.benchmarks.redis;

import dev.connpool.benchmarks.ssdb.Race;
import dev.connpool.core.PoolSettings;
import dev.connpool.redis.RedisPool;
import dev.connpool.test.FaultProxy;
import dev.connpool.test.RedisDaemon;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.commands.StringCommands;

/**
 * Times GET through one Jedis client on each pool, on 10 connections to a Redis that it starts. The floor is as many
 * connections with one thread each, so that nobody waits. Lettuce has no pool: all threads share its one connection.
 */
public final class Main {
    private static final int CONNECTIONS = 10;
    private static final int THREADS = 50;
    private static final String VALUE = "v".repeat(100);
    private static final List<String> KEYS =
            IntStream.range(0, 10_000).mapToObj(i -> "key:" + i).toList();
    private static final JedisClientConfig CONFIG =
            DefaultJedisClientConfig.builder().protocol(RedisProtocol.RESP2).build();

    private Main() {}

    /** Takes no arguments. */
    public static void main(String[] arguments) throws Exception {
        try (RedisDaemon redis = RedisDaemon.start();
                FaultProxy distant = FaultProxy.to(redis.host(), redis.port());
                Jedis loader = new Jedis(redis.host(), redis.port())) {
            KEYS.forEach(key -> loader.set(key, VALUE));
            race("loopback", HostAndPort.from(redis.address()));
            distant.setRoundTrip(Duration.ofMillis(1));
            race("1 ms round trip", HostAndPort.from(distant.address()));
        }
    }

    private static void race(String network, HostAndPort address) throws Exception {
        Queue<Jedis> bare = new ConcurrentLinkedQueue<>();
        try (RedisPool ours = pool(address, CONNECTIONS);
                RedisPool large = pool(address, THREADS);
                var lettuce = io.lettuce.core.RedisClient.create("redis://" + address);
                var shared = lettuce.connect();
                RedisClient stock = stock(address, false);
                RedisClient fair = stock(address, true)) {
            IntStream.range(0, CONNECTIONS).forEach(i -> bare.add(new Jedis(address, CONFIG)));
            for (int threads : List.of(1, THREADS)) {
                new Race("get, " + network + ", threads: " + threads, Integer.getInteger("rounds", 25))
                        .add("ConnPool", threads, random -> get(ours.client(), random))
                        .add("ConnPool, getResource", threads, random -> {
                            try (Jedis jedis = ours.getResource()) {
                                get(jedis, random);
                            }
                        })
                        .add("ConnPool, size " + THREADS, threads, random -> get(large.client(), random))
                        .add(
                                "Lettuce",
                                threads,
                                random -> Race.check(VALUE.equals(shared.sync().get(key(random)))))
                        .add("Jedis's pool", threads, random -> get(stock, random))
                        .add("Jedis's pool, fair", threads, random -> get(fair, random))
                        .add("floor", Math.min(threads, CONNECTIONS), random -> {
                            Jedis own = bare.remove();
                            get(own, random);
                            bare.add(own);
                        })
                        .run();
            }
        } finally {
            bare.forEach(Jedis::close);
        }
    }

    private static RedisPool pool(HostAndPort address, int size) {
        return RedisPool.builder()
                .address(address.toString())
                .clientConfig(CONFIG)
                .pool(PoolSettings.builder().maxActive(size).build())
                .build();
    }

    private static RedisClient stock(HostAndPort address, boolean fair) {
        ConnectionPoolConfig pool = new ConnectionPoolConfig();
        pool.setMaxTotal(CONNECTIONS);
        pool.setMaxIdle(CONNECTIONS);
        pool.setFairness(fair);
        return RedisClient.builder()
                .hostAndPort(address)
                .clientConfig(CONFIG)
                .poolConfig(pool)
                .build();
    }

    private static void get(StringCommands client, int random) {
        Race.check(VALUE.equals(client.get(key(random))));
    }

    private static String key(int random) {
        return KEYS.get(random % KEYS.size());
    }
}
