package dev.connpool.redis.autoconfigure;

import redis.clients.jedis.DefaultJedisClientConfig;

/** A bean of this type changes how the Redis pool's connections are opened, after the settings are applied. */
@FunctionalInterface
public interface JedisClientConfigCustomizer {

    /**
     * Changes the configuration, to give it a credentials provider for example.
     *
     * @param builder holds what {@code spring.data.redis} says
     */
    void customize(DefaultJedisClientConfig.Builder builder);
}
