/** A connection pool that knows no protocol. Start at {@link dev.connpool.core.ConnectionPool}. */
@NullMarked
package dev.connpool.core;

import org.jspecify.annotations.NullMarked;
