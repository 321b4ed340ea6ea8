/**
 * Which storage a call goes to, and what the client must know of the cluster to decide that.
 *
 * <p>A storage is called:
 *
 * <ul>
 *   <li><em>down</em> while its pool cannot open a connection, and <em>stalled</em> once it has kept one waiting for a second;
 *   <li><em>healthy</em> if it is neither;
 *   <li><em>ejected</em> after it lost to another storage in a {@code BorrowRace} or a hedge, until it answers again;
 *   <li><em>usable</em> if it is healthy and not ejected;
 *   <li><em>responsive</em> if it is usable, and not far slower than the quickest.
 * </ul>
 */
@NullMarked
package dev.connpool.fastdfs.internal.routing;

import org.jspecify.annotations.NullMarked;
