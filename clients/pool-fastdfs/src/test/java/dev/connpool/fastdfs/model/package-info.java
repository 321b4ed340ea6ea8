/**
 * Random FastDFS calls, and a model that their answers and the storages' disks must fit. The soak in {@code benchmarks}
 * compiles this package too, also against release 0.1.0. So it uses only the JDK, {@code pool-test} and the API of 0.1.0.
 */
@NullUnmarked
package dev.connpool.fastdfs.model;

import org.jspecify.annotations.NullUnmarked;
