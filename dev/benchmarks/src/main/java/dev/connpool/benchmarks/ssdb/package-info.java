/** The SSDB client beside ssdb4j, Jedis and a bare socket, on a real server. */
@NullMarked
package dev.connpool.benchmarks.ssdb;

import org.jspecify.annotations.NullMarked;
