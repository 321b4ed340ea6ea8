package dev.connpool.ssdb.internal.protocol;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The way to a server that a call uses. The server's own answer to
 * a few commands can be wrong, so {@link #ask} sends further requests for those.
 */
@FunctionalInterface
public interface RequestChannel {
    /** Sends the requests as they are, and returns the blocks of each reply. */
    List<List<byte[]>> exchange(List<Request> requests) throws IOException;

    /** Runs one command, and returns the blocks of its right reply. */
    default List<byte[]> ask(Request request) throws IOException {
        return ScoreRange.appliesTo(request)
                ? ScoreRange.ask(this, request)
                : MultiKeyRead.ask(this, List.of(request)).get(0);
    }

    /** Runs the commands in order, with the replies that single calls would get. */
    default List<List<byte[]>> ask(List<Request> requests) throws IOException {
        if (!ScoreRange.mayNeedMore(this, requests)) {
            return MultiKeyRead.ask(this, requests);
        }
        // A range's further requests must run before the commands that follow it.
        List<List<byte[]>> replies = new ArrayList<>(requests.size());
        for (int i = 0; i < requests.size(); i++) {
            if (ScoreRange.appliesTo(requests.get(i))) {
                replies.addAll(MultiKeyRead.ask(this, requests.subList(replies.size(), i)));
                replies.add(ask(requests.get(i)));
            }
        }
        replies.addAll(MultiKeyRead.ask(this, requests.subList(replies.size(), requests.size())));
        return replies;
    }
}
