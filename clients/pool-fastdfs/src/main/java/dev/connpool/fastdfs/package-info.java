/** A thread-safe FastDFS client with one pool for each server. Start at {@link dev.connpool.fastdfs.FastDfsClient}. */
@NullMarked
package dev.connpool.fastdfs;

import org.jspecify.annotations.NullMarked;
