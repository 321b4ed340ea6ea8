/** {@code PoolDataSource} beside HikariCP, BeeCP, Druid and Agroal. */
@NullMarked
package dev.connpool.benchmarks.jdbc;

import org.jspecify.annotations.NullMarked;
