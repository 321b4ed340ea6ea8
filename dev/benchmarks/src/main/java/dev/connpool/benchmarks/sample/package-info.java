/** Times the sample's HTTP API beside a bare relay, on a real cluster. */
@NullMarked
package dev.connpool.benchmarks.sample;

import org.jspecify.annotations.NullMarked;
