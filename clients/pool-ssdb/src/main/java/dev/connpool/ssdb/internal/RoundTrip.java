package dev.connpool.ssdb.internal;

import dev.connpool.client.PipelinedCall;
import dev.connpool.core.ServerAddress;
import dev.connpool.ssdb.internal.protocol.Request;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One attempt to send some of a call's requests and read their replies. */
final class RoundTrip extends PipelinedCall {
    final List<Request> requests;
    final List<List<byte[]>> replies;
    final boolean writes;

    /** Whether it waits only for {@code connect-timeout}, because another server could answer. */
    final boolean shortTimeout;

    /** How much of {@code network-timeout} earlier attempts have used. It is above zero for every retry. */
    final long nanosUsed;

    /** With several masters, the one that was in use when it began. */
    @Nullable
    ServerAddress expectedMaster;

    /** Where it went, once it has a connection. */
    volatile @Nullable String server;

    RoundTrip(List<Request> requests, long bytes, boolean writes, boolean shortTimeout, long nanosUsed) {
        super(bytes, !writes);
        this.requests = requests;
        this.replies = new ArrayList<>(requests.size());
        this.writes = writes;
        this.shortTimeout = shortTimeout;
        this.nanosUsed = nanosUsed;
    }

    /**
     * Its place in a batch. Replies come in order, so short ones go first. Writes with a reply of unknown size go before such
     * reads, which can be sent again if they are held up. What may keep the server busy goes last.
     */
    int rank() {
        int rank = 0;
        for (Request request : requests) {
            int own = switch (request.spec().output()) {
                case FIXED -> 0;
                case SUMMARY, UNKNOWN -> 3;
                case VALUES, COLLECTION, ROWS -> writes ? 1 : 2;
            };
            rank = Math.max(rank, own);
        }
        return rank;
    }
}
