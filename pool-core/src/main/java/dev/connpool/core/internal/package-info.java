/** The engine; docs/internals/engine.md explains it. Not for users: it changes without notice. */
@NullMarked
package dev.connpool.core.internal;

import org.jspecify.annotations.NullMarked;
