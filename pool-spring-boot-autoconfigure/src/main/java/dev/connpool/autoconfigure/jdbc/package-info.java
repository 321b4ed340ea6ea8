/**
 * The keys of pool-jdbc, whose own jar has the beans. They are declared here so that the metadata for IDEs has the
 * descriptions of the inherited keys too.
 */
@NullMarked
package dev.connpool.autoconfigure.jdbc;

import org.jspecify.annotations.NullMarked;
