/** Borrows that never block, beside Lettuce's pool and reactor-pool. */
@NullMarked
package dev.connpool.benchmarks.async;

import org.jspecify.annotations.NullMarked;
