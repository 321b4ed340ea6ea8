/** Spring Data Redis on ConnPool. */
@NullMarked
package dev.connpool.redis.spring;

import org.jspecify.annotations.NullMarked;
