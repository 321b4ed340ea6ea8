/** Drives every client against real servers while those fail, and checks what the servers end up with. Linux only. */
@NullMarked
package dev.connpool.benchmarks.soak;

import org.jspecify.annotations.NullMarked;
