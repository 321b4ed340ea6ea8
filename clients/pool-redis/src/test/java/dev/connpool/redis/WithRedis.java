package dev.connpool.redis;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolStats;
import dev.connpool.test.RedisDaemon;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.util.SafeEncoder;

/** For tests that start a real Redis. Without one on the PATH they are skipped, but fail in CI. */
@Tag("servers")
abstract class WithRedis {
    static final Duration PATIENCE = Duration.ofSeconds(60);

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
        connect(RedisPool.builder()
                .address(address)
                .clientConfig(config.build())
                .pool(settings));
    }

    RedisPool.Builder builder(int size) {
        return RedisPool.builder()
                .address(server.address())
                .clientConfig(config().build())
                .pool(PoolSettings.builder().maxActive(size).maxWait(PATIENCE).build());
    }

    void connect(RedisPool.Builder builder) {
        if (pool != null) {
            pool.close();
        }
        pool = builder.build();
        client = pool.client();
    }

    /** A connection that is not the pool's. */
    static Jedis direct(RedisDaemon server) {
        return new Jedis(server.host(), server.port(), config().build());
    }

    /** Starts a replica, and waits until it follows its primary. */
    static RedisDaemon replicaOf(RedisDaemon primary, Path folder) {
        RedisDaemon replica = RedisDaemon.start(
                "--dir", folder.toString(), "--replicaof", primary.host(), Integer.toString(primary.port()));
        try (Jedis jedis = direct(replica)) {
            await().atMost(PATIENCE).until(() -> jedis.info("replication").contains("master_link_status:up"));
            return replica;
        } catch (RuntimeException e) {
            replica.close();
            throw e;
        }
    }

    static Future<Object> inBackground(Callable<Object> call) {
        FutureTask<Object> task = new FutureTask<>(call);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    Future<Object> subscribe(JedisPubSub listener, String... channels) {
        return inBackground(() -> {
            client.subscribe(listener, channels);
            return listener;
        });
    }

    /** Sends a command by a name that Jedis does not look at. */
    @SuppressWarnings("deprecation")
    Object raw(String name, String... arguments) {
        return client.sendCommand(() -> SafeEncoder.encode(name), arguments);
    }

    // The tests are compiled against Jedis 8. These two methods are not the same in Jedis 6.

    @SuppressWarnings("deprecation")
    String echo(String text) {
        return SafeEncoder.encode((byte[]) client.sendCommand(Protocol.Command.ECHO, text));
    }

    AbstractPipeline pipelined() throws ReflectiveOperationException {
        return (AbstractPipeline) UnifiedJedis.class.getMethod("pipelined").invoke(client);
    }

    PoolStats blockingStats() {
        return pool.pools().get(1).stats();
    }

    PoolStats stats() {
        return pool.pools().get(0).stats();
    }
}
