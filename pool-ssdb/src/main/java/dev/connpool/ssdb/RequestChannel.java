package dev.connpool.ssdb;

import java.io.IOException;
import java.util.List;

/** A borrowed connection, as one attempt of a call uses it. */
@FunctionalInterface
interface RequestChannel {
    /** Sends the requests, and returns the blocks of each reply. */
    List<List<byte[]>> exchange(List<Request> requests) throws IOException;

    default List<byte[]> exchange(Request request) throws IOException {
        return exchange(List.of(request)).get(0);
    }
}
