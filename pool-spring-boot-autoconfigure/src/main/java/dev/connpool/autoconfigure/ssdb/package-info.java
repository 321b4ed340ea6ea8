/** The auto-configuration of the SSDB client. */
@NullMarked
package dev.connpool.autoconfigure.ssdb;

import org.jspecify.annotations.NullMarked;
