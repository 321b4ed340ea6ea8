package dev.connpool.redis.autoconfigure;

import dev.connpool.redis.RedisPool;

/** A bean of this type changes the auto-configured Redis pool's builder, after the settings are applied. */
@FunctionalInterface
public interface RedisPoolBuilderCustomizer {

    /**
     * Changes the builder, to give the pool another name or address for example.
     *
     * @param builder holds the keys, and what each {@link JedisClientConfigCustomizer} has changed
     */
    void customize(RedisPool.Builder builder);
}
