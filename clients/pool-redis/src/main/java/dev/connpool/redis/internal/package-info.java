/** Not API: the connection factory, and the objects that guard a borrowed connection. */
@NullMarked
package dev.connpool.redis.internal;

import org.jspecify.annotations.NullMarked;
