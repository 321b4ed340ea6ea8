/** Code to copy: ConnPool under clients that it does not know. */
@NullMarked
package dev.connpool.recipes;

import org.jspecify.annotations.NullMarked;
