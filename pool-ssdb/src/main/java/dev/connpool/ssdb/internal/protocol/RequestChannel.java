package dev.connpool.ssdb.internal.protocol;

import java.io.IOException;
import java.util.List;

/** The way to a server that one attempt of a call uses: a connection of its own, or shared ones. */
@FunctionalInterface
public interface RequestChannel {
    /** Sends the requests, and returns the blocks of each reply. */
    List<List<byte[]>> exchange(List<Request> requests) throws IOException;

    /** Sends one request, and returns the blocks of its reply. */
    default List<byte[]> exchange(Request request) throws IOException {
        return exchange(List.of(request)).get(0);
    }

    /** Runs one command. The server's own answer to a few can be wrong, so those take further requests. */
    default List<byte[]> ask(Request request) throws IOException {
        return switch (request.command()) {
            case "multi_get", "multi_hget", "multi_zget", "multi_exists", "multi_hexists", "multi_zexists" ->
                MultiKeyRead.ask(this, request);
            case "zcount", "zsum", "zavg", "zremrangebyscore" -> ScoreRange.ask(this, request);
            default -> exchange(request);
        };
    }
}
