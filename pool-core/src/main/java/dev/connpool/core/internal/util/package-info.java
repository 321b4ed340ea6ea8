/** Small helpers that ConnPool's modules share. Not for users: they change without notice. */
@NullMarked
package dev.connpool.core.internal.util;

import org.jspecify.annotations.NullMarked;
