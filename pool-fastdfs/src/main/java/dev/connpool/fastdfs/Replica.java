package dev.connpool.fastdfs;

import dev.connpool.core.ServerAddress;

/**
 * One storage's copy of a file, as {@link FastDfsClient#checkReplicas} found it.
 *
 * @param storage the storage's id, or its IP address in a cluster without ids
 * @param address the address that the tracker gives, before {@code address-map}
 * @param state the finding
 * @param detail what is wrong, for a person to read; empty for a whole copy
 */
public record Replica(String storage, ServerAddress address, State state, String detail) {
    /** What a copy was found to be. */
    public enum State {
        /** Its content and metadata are right, as far as that can be judged. */
        WHOLE,
        /** Its content or metadata are wrong, or a change has not reached it yet. */
        DAMAGED,
        /** The storage does not have the file. */
        MISSING,
        /** The storage did not answer, or answered with an error. */
        UNREACHABLE
    }
}
