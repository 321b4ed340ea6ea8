/** The pool beside Stormpot, HikariCP, Agroal and commons-pool2, all lending the same stub connections. */
@NullMarked
package dev.connpool.benchmarks.pool;

import org.jspecify.annotations.NullMarked;
