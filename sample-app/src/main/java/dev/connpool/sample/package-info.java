/** A file service on the starter, with a page that shows its pools at work. */
@NullMarked
package dev.connpool.sample;

import org.jspecify.annotations.NullMarked;
