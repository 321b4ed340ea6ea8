/** The only code that uses fastdfs-client-java. */
@NullMarked
package dev.connpool.fastdfs.internal.library;

import org.jspecify.annotations.NullMarked;
