package dev.connpool.autoconfigure.internal;

import dev.connpool.core.PoolOwner;
import java.util.List;

/**
 * What a kind of client knows of its servers beyond its pools. A server that its cluster lists as offline has no pool,
 * and would otherwise vanish from health and meters just when it matters. Implementations are listed in {@code
 * META-INF/spring.factories}, since they also serve clients that are not beans.
 */
public interface ServerDirectory {

    /** Whether this is the directory of that client. */
    boolean supports(PoolOwner owner);

    /** The servers of a supported client, as last observed. It must not block. */
    List<Server> servers(PoolOwner owner);

    /**
     * One server.
     *
     * @param address as its pool, if it has one, names it
     * @param role what it does in its cluster
     * @param up whether it can be used
     */
    record Server(String address, String role, boolean up) {}
}
