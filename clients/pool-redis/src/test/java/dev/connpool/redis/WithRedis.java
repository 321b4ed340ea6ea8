package dev.connpool.redis;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolStats;
import dev.connpool.test.RedisDaemon;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.util.SafeEncoder;

/** For tests that start a real Redis. Without one on the PATH they are skipped, but fail in CI. */
abstract class WithRedis {
    RedisDaemon server;
    RedisPool pool;
    UnifiedJedis client;

    @BeforeEach
    void requireRedis() {
        assumeTrue(RedisDaemon.isInstalled() || "true".equals(System.getenv("CI")), "redis-server is not on the PATH");
    }

    @AfterEach
    void stop() {
        if (pool != null) {
            pool.close();
        }
        if (server != null) {
            server.close();
        }
    }

    static DefaultJedisClientConfig.Builder config() {
        return DefaultJedisClientConfig.builder().timeoutMillis(30_000);
    }

    void connect(int size, DefaultJedisClientConfig.Builder config) {
        connect(server.address(), PoolSettings.builder().maxActive(size).build(), config);
    }

    void connect(String address, PoolSettings settings, DefaultJedisClientConfig.Builder config) {
        if (pool != null) {
            pool.close();
        }
        pool = RedisPool.builder()
                .address(address)
                .clientConfig(config.build())
                .pool(settings)
                .build();
        client = pool.client();
    }

    // The tests are compiled against Jedis 8. These two methods are not the same in Jedis 6.

    @SuppressWarnings("deprecation")
    String echo(String text) {
        return SafeEncoder.encode((byte[]) client.sendCommand(Protocol.Command.ECHO, text));
    }

    AbstractPipeline pipelined() throws ReflectiveOperationException {
        return (AbstractPipeline) UnifiedJedis.class.getMethod("pipelined").invoke(client);
    }

    PoolStats stats() {
        return pool.pools().get(0).stats();
    }
}
