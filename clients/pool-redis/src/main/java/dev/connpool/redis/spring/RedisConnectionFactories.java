package dev.connpool.redis.spring;

import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.redis.RedisPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ClassUtils;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Puts Spring Data Redis 3.5 or later on a {@link RedisPool}. In Boot, the auto-configuration does this. */
public final class RedisConnectionFactories {
    private static final boolean USES_REDIS_CLIENT =
            ClassUtils.hasMethod(JedisConnectionFactory.class, "isUseUnifiedJedis")
                    && ClassUtils.isPresent("redis.clients.jedis.RedisClient", Jedis.class.getClassLoader());

    private RedisConnectionFactories() {}

    /** A connection factory, to be declared as a bean, that borrows from the pool. Stopping it leaves the pool open. */
    public static JedisConnectionFactory on(RedisPool pool) {
        notNull(pool, "pool");
        // Only for those who ask the factory where it leads. It opens no connection itself.
        var server = new RedisStandaloneConfiguration(
                pool.address().host(), pool.address().port());
        server.setDatabase(pool.database());
        return USES_REDIS_CLIENT ? new SharedClient(pool, server) : new JedisPerConnection(pool, server);
    }

    /** From 4.1 on, Spring Data runs all its connections on one thread-safe client. */
    static class SharedClient extends JedisConnectionFactory {
        private final RedisPool pool;

        SharedClient(RedisPool pool, RedisStandaloneConfiguration server) {
            super(server);
            this.pool = pool;
        }

        @Override
        protected RedisClient createRedisClient(RedisStandaloneConfiguration server) {
            return (RedisClient) pool.client();
        }
    }

    /** Before 4.1, each of Spring Data's connections holds a {@link Jedis} until it is closed. */
    static class JedisPerConnection extends JedisConnectionFactory {
        private final RedisPool pool;

        JedisPerConnection(RedisPool pool, RedisStandaloneConfiguration server) {
            super(server, withUnusedPool());
            this.pool = pool;
        }

        /** Spring Data closes a Jedis only if it has a pool of its own. Otherwise it disconnects it. */
        private static JedisClientConfiguration withUnusedPool() {
            GenericObjectPoolConfig<Jedis> empty = new GenericObjectPoolConfig<>();
            empty.setJmxEnabled(false);
            return JedisClientConfiguration.builder()
                    .usePooling()
                    .poolConfig(empty)
                    .build();
        }

        @Override
        @SuppressWarnings("deprecation") // Deprecated by the versions that use SharedClient.
        protected Jedis fetchJedisConnector() {
            try {
                return pool.getResource();
            } catch (JedisConnectionException failure) {
                throw new RedisConnectionFailureException(String.valueOf(failure.getMessage()), failure);
            }
        }
    }
}
