/**
 * Which server a call goes to. {@code Failover} is the one retry loop, and a {@code Plan} tells it where to try next:
 * there is one for reads, one for changes and one for uploads. {@code Router} makes them.
 */
@NullMarked
package dev.connpool.fastdfs.internal.routing;

import org.jspecify.annotations.NullMarked;
