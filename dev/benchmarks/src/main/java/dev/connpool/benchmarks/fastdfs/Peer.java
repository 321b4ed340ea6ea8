package dev.connpool.benchmarks.fastdfs;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** A FastDFS client under test, safe for many threads. Ids are text, as applications store them. */
public interface Peer extends AutoCloseable {
    String name();

    String upload(byte[] bytes) throws Exception;

    String upload(Path file) throws Exception;

    byte[] download(String id) throws Exception;

    /** Returns the number of bytes. */
    long download(String id, OutputStream out) throws Exception;

    void download(String id, Path target) throws Exception;

    @Override
    default void close() throws IOException {}

    static String group(String id) {
        return id.substring(0, id.indexOf('/'));
    }

    static String path(String id) {
        return id.substring(id.indexOf('/') + 1);
    }
}
