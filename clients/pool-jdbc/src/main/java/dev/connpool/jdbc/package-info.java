/** A JDBC data source on the pool. Start with {@link dev.connpool.jdbc.PoolDataSource}. */
@NullMarked
package dev.connpool.jdbc;

import org.jspecify.annotations.NullMarked;
