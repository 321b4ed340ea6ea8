/**
 * Not API: what stands behind {@link dev.connpool.core.PooledClient} and {@link dev.connpool.core.ClosingProxy}. It uses
 * only the public API of the pool.
 */
@NullMarked
package dev.connpool.core.internal.client;

import org.jspecify.annotations.NullMarked;
