/** What the auto-configurations of ConnPool's modules share. It is not API. */
@NullMarked
package dev.connpool.autoconfigure.internal;

import org.jspecify.annotations.NullMarked;
