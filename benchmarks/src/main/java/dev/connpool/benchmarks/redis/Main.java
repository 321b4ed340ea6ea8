package dev.connpool.benchmarks.redis;

import dev.connpool.benchmarks.ssdb.Race;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import dev.connpool.recipes.LocalRedis;
import dev.connpool.recipes.RedisConnections;
import dev.connpool.recipes.RedisProvider;
import java.util.List;
import java.util.stream.IntStream;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;

/** Times GET through one Jedis client on each pool, on 10 connections to a Redis that it starts. */
public final class Main {
    private static final int CONNECTIONS = 10;
    private static final String VALUE = "v".repeat(100);
    private static final List<String> KEYS =
            IntStream.range(0, 10_000).mapToObj(i -> "key:" + i).toList();
    private static final JedisClientConfig CONFIG =
            DefaultJedisClientConfig.builder().protocol(RedisProtocol.RESP3).build();

    private Main() {}

    /** Takes no arguments. */
    public static void main(String[] arguments) throws Exception {
        PoolSettings settings = PoolSettings.builder().maxActive(CONNECTIONS).build();
        try (LocalRedis redis = new LocalRedis();
                var pool = ConnectionPool.create("redis", new RedisConnections(redis.address(), CONFIG), settings);
                RedisClient ours = RedisClient.builder()
                        .clientConfig(CONFIG)
                        .connectionProvider(new RedisProvider(pool))
                        .build();
                RedisClient stock = stock(redis, false);
                RedisClient fair = stock(redis, true)) {
            KEYS.forEach(key -> stock.set(key, VALUE));
            for (int threads : List.of(1, 50)) {
                new Race("get, threads: " + threads, Integer.getInteger("rounds", 25))
                        .add("ConnPool recipe", threads, get(ours))
                        .add("Jedis's pool", threads, get(stock))
                        .add("Jedis's pool, fair", threads, get(fair))
                        .run();
            }
        }
    }

    private static RedisClient stock(LocalRedis redis, boolean fair) {
        ConnectionPoolConfig pool = new ConnectionPoolConfig();
        pool.setMaxTotal(CONNECTIONS);
        pool.setMaxIdle(CONNECTIONS);
        pool.setFairness(fair);
        return RedisClient.builder()
                .hostAndPort(redis.address())
                .clientConfig(CONFIG)
                .poolConfig(pool)
                .build();
    }

    private static Race.Work get(RedisClient client) {
        return random -> Race.check(VALUE.equals(client.get(KEYS.get(random % KEYS.size()))));
    }
}
