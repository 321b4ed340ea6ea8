/** ConnPool beside Jedis's own pool, on a real Redis. */
@NullMarked
package dev.connpool.benchmarks.redis;

import org.jspecify.annotations.NullMarked;
