/** Health, meters, observations and the {@code pools} endpoint, for every pool of an application. */
@NullMarked
package dev.connpool.autoconfigure.actuate;

import org.jspecify.annotations.NullMarked;
