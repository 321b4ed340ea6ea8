package dev.connpool.autoconfigure.actuate;

import dev.connpool.core.PoolOwner;
import dev.connpool.fastdfs.FastDfsClient;
import java.util.List;
import java.util.Locale;
import org.springframework.util.ClassUtils;

/**
 * What a FastDFS client knows of its servers beyond its pools. A storage that the trackers list as offline has no pool, and
 * would otherwise vanish from health and meters just when it matters.
 */
final class KnownServers {

    private static final boolean FASTDFS_PRESENT =
            ClassUtils.isPresent("dev.connpool.fastdfs.FastDfsClient", KnownServers.class.getClassLoader());

    record Server(String address, String role, boolean up) {}

    private KnownServers() {}

    static boolean areListedBy(PoolOwner owner) {
        return FASTDFS_PRESENT && owner instanceof FastDfsClient;
    }

    static double countDown(PoolOwner owner) {
        return (double) of(owner).stream().filter(server -> !server.up()).count();
    }

    /** As last observed, so it does not block. */
    static List<Server> of(PoolOwner owner) {
        if (!areListedBy(owner)) {
            return List.of();
        }
        FastDfsClient client = (FastDfsClient) owner;
        return client.servers().stream()
                .map(server ->
                        new Server(server.address(), server.role().name().toLowerCase(Locale.ROOT), server.available()))
                .toList();
    }
}
