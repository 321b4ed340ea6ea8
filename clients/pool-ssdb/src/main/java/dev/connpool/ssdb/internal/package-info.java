/** The way of a call to a server: batches, failover, replicas and retries. */
@NullMarked
package dev.connpool.ssdb.internal;

import org.jspecify.annotations.NullMarked;
