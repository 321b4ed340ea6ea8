package dev.connpool.fastdfs;

import org.csource.fastdfs.StorageClient1;
import org.jspecify.annotations.Nullable;

/**
 * Code written for fastdfs-client-java, to run through {@link FastDfsClient#execute}.
 *
 * @param <R> its result
 * @param <E> its checked exception, which passes through
 */
@FunctionalInterface
public interface StorageClientCallback<R extends @Nullable Object, E extends Exception> {
    /** Uses the client, which belongs to this thread until the method returns. */
    R call(StorageClient1 storage) throws E;
}
