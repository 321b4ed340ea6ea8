package dev.connpool.fastdfs;

/**
 * Whether the client can reach one server, as last observed.
 *
 * @param role what the server is
 * @param address the address that the client dials, which is also the {@code server} of its pool
 * @param available whether it answers
 */
public record ServerHealth(Role role, String address, boolean available) {
    /** The two kinds of FastDFS server. */
    public enum Role {
        /** Says which storage to use. */
        TRACKER,
        /** Holds files. */
        STORAGE
    }
}
