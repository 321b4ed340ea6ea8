/** The auto-configuration of the FastDFS client. */
@NullMarked
package dev.connpool.autoconfigure.fastdfs;

import org.jspecify.annotations.NullMarked;
