/**
 * Not API. {@code JdbcConnectionFactory} opens a {@code PhysicalConnection} for the pool, and each borrower reaches it
 * through a new {@code GuardedConnection}. The guards' {@code Forwarding} base classes are written at build time by
 * {@code src/build/java/GenerateForwarders.java}.
 */
@NullMarked
package dev.connpool.jdbc.internal;

import org.jspecify.annotations.NullMarked;
