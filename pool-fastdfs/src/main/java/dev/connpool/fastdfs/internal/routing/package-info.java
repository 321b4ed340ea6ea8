/** Which storage a call goes to, and what the client must know of the cluster to decide that. */
@NullMarked
package dev.connpool.fastdfs.internal.routing;

import org.jspecify.annotations.NullMarked;
