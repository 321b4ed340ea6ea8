/** Turns a snapshot of a pool's holders into a verdict and a report. Nothing here touches a pool. */
@NullMarked
package dev.connpool.core.internal.holders;

import org.jspecify.annotations.NullMarked;
