package dev.connpool.core;

import java.time.Instant;

/**
 * The likely reason why a pool has run out of connections, or is about to.
 *
 * @param text one sentence that names the code at fault, without a full stop
 */
public record Verdict(Cause cause, String text, Instant at) {

    /** The kinds of incident. Releases may add to them. */
    public enum Cause {
        /** Connections were not returned, and their borrowers have moved on. */
        LEAK,
        /** Every holder waits for a second connection. */
        DEADLOCK,
        /** The holders keep their connections while they do something else. */
        HELD,
        /** The holders wait for statements or commands that take long. */
        SLOW_OPERATION,
        /** The server does not answer. */
        SILENT_SERVER,
        /** Leases are short, but the load needs more connections. */
        TOO_SMALL
    }
}
