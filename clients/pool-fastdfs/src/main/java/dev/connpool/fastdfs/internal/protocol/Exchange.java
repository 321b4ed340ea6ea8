package dev.connpool.fastdfs.internal.protocol;

import java.io.IOException;

/** Work that talks to a server: on a connection, or through whatever else {@code C} is. */
public interface Exchange<C, T> {
    T run(C with) throws IOException;
}
