/** Jedis and Spring Data Redis on ConnPool, from {@code spring.data.redis} and {@code pool.redis}. */
@NullMarked
package dev.connpool.redis.autoconfigure;

import org.jspecify.annotations.NullMarked;
