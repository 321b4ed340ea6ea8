package dev.connpool.autoconfigure.redis;

import dev.connpool.autoconfigure.ClientProperties;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** Settings of the Redis pool. Those of the connection are Boot's, under {@code spring.data.redis}. */
@ConfigurationProperties(RedisPoolProperties.PREFIX)
public class RedisPoolProperties extends ClientProperties {

    static final String PREFIX = "pool.redis";
    static final String ENABLED = PREFIX + ".enabled";
}
