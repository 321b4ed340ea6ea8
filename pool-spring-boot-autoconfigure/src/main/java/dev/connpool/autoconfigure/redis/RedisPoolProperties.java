package dev.connpool.autoconfigure.redis;

import dev.connpool.autoconfigure.ClientProperties;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** Settings of the Redis pool. Those of the connection are Boot's, under {@code spring.data.redis}. */
@ConfigurationProperties(RedisPoolProperties.PREFIX)
public class RedisPoolProperties extends ClientProperties {

    /** The section of these keys. */
    public static final String PREFIX = "pool.redis";

    /** The key that turns the pool off. */
    public static final String ENABLED = PREFIX + ".enabled";
}
