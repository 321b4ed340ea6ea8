/**
 * The keys of pool-redis, whose own jar has the beans. They are declared here so that the metadata for IDEs has the
 * descriptions of the inherited keys too.
 */
@NullMarked
package dev.connpool.autoconfigure.redis;

import org.jspecify.annotations.NullMarked;
