/** SSDB's wire format, and what the client knows of its commands. */
@NullMarked
package dev.connpool.ssdb.internal.protocol;

import org.jspecify.annotations.NullMarked;
