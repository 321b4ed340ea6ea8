/** Automatic pipelining: small calls share connections when all are busy. */
@NullMarked
package dev.connpool.ssdb.internal.pipeline;

import org.jspecify.annotations.NullMarked;
