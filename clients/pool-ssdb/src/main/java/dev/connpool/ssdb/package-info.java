/** A thread-safe SSDB client on a connection pool. Start at {@link dev.connpool.ssdb.SsdbClient}. */
@NullMarked
package dev.connpool.ssdb;

import org.jspecify.annotations.NullMarked;
