/** The operations: content on its way to and from the storages. */
@NullMarked
package dev.connpool.fastdfs.internal.transfer;

import org.jspecify.annotations.NullMarked;
