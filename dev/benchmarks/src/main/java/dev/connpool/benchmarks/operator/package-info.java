/**
 * An operator's day: counts the calls that fail, and the answers that are wrong, while real FastDFS daemons are restarted,
 * retired and added. Linux only.
 */
@NullMarked
package dev.connpool.benchmarks.operator;

import org.jspecify.annotations.NullMarked;
