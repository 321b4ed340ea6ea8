/** Connections to trackers and storages, and the formats of what passes over them. */
@NullMarked
package dev.connpool.fastdfs.internal.protocol;

import org.jspecify.annotations.NullMarked;
