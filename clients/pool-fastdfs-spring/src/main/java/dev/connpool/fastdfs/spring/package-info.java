/** FastDFS files as Spring resources, and uploads that keep their name and get thumbnails. */
@NullMarked
package dev.connpool.fastdfs.spring;

import org.jspecify.annotations.NullMarked;
