/** The API of fastdfs-client-java, on top of this client. */
@NullMarked
package dev.connpool.fastdfs.internal.library;

import org.jspecify.annotations.NullMarked;
