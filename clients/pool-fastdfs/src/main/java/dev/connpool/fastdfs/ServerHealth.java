package dev.connpool.fastdfs;

/**
 * Whether the client can reach one server, as last observed.
 *
 * <p>A fake may implement this. Methods that later releases add will have defaults.
 */
public interface ServerHealth {

    /** What the server is. */
    Role role();

    /** The address that the client dials, which is also the {@code server} of its pool. */
    String address();

    /** Whether it answers. */
    boolean available();

    /** The two kinds of FastDFS server. */
    enum Role {
        /** Says which storage to use. */
        TRACKER,
        /** Holds files. */
        STORAGE
    }
}
