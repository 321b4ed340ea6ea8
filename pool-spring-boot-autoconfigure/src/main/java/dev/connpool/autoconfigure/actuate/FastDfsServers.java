package dev.connpool.autoconfigure.actuate;

import dev.connpool.core.PoolOwner;
import dev.connpool.fastdfs.FastDfsClient;
import java.util.List;
import java.util.Locale;
import org.springframework.util.ClassUtils;

/**
 * What a FastDFS client knows beyond its pools. A storage that the trackers list as offline has no pool, and would
 * otherwise vanish from health and meters just when it matters.
 */
final class FastDfsServers {

    private static final boolean PRESENT =
            ClassUtils.isPresent("dev.connpool.fastdfs.FastDfsClient", FastDfsServers.class.getClassLoader());

    private FastDfsServers() {}

    static boolean isClient(PoolOwner owner) {
        return PRESENT && owner instanceof FastDfsClient;
    }

    /** Empty for anything but a FastDFS client. */
    static List<Server> of(PoolOwner owner) {
        return isClient(owner) ? Client.servers(owner) : List.of();
    }

    record Server(String address, String role, boolean up) {}

    /** Loaded only if the optional module is there. */
    private static final class Client {
        static List<Server> servers(PoolOwner owner) {
            return ((FastDfsClient) owner)
                    .servers().stream()
                            .map(server -> new Server(
                                    server.address(),
                                    server.role().name().toLowerCase(Locale.ROOT),
                                    server.available()))
                            .toList();
        }
    }
}
