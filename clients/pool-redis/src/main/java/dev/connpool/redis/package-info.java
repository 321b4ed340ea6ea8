/** Jedis on ConnPool. Start at {@link dev.connpool.redis.RedisPool}. */
@NullMarked
package dev.connpool.redis;

import org.jspecify.annotations.NullMarked;
