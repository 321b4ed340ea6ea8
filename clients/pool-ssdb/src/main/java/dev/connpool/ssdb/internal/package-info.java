/** The way of a call to a server: failover, replicas and retries. */
@NullMarked
package dev.connpool.ssdb.internal;

import org.jspecify.annotations.NullMarked;
