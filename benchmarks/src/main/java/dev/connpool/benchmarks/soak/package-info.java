/** Drives two instances of the sample against a real cluster while its nodes fail. Linux only. */
@NullMarked
package dev.connpool.benchmarks.soak;

import org.jspecify.annotations.NullMarked;
