package dev.connpool.fastdfs;

import dev.connpool.core.ServerAddress;

/**
 * One storage's copy of a file, as {@link FastDfsClient#checkReplicas} found it.
 *
 * <p>A fake may implement this. Methods that later releases add will have defaults.
 */
public interface Replica {

    /** The storage's id, or its IP address in a cluster without ids. */
    String storage();

    /** The address that the tracker gives, before {@code address-map}. */
    ServerAddress address();

    /** The finding. */
    State state();

    /** What is wrong, for a person to read; empty for a whole copy. */
    String detail();

    /** What a copy was found to be. */
    enum State {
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
