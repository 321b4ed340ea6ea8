/** {@code BalancedPool} beside a plain pool, and beside taking turns among plain pools. */
@NullMarked
package dev.connpool.benchmarks.balanced;

import org.jspecify.annotations.NullMarked;
