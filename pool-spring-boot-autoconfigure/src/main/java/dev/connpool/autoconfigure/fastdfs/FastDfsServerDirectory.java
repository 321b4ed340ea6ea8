package dev.connpool.autoconfigure.fastdfs;

import dev.connpool.autoconfigure.internal.ServerDirectory;
import dev.connpool.core.PoolOwner;
import dev.connpool.fastdfs.FastDfsClient;
import java.util.List;
import java.util.Locale;
import org.springframework.util.ClassUtils;

/** The trackers of a FastDFS client, and the storages that they list. */
final class FastDfsServerDirectory implements ServerDirectory {

    private static final boolean PRESENT =
            ClassUtils.isPresent(FastDfsAutoConfiguration.CLIENT_CLASS, FastDfsServerDirectory.class.getClassLoader());

    @Override
    public boolean supports(PoolOwner owner) {
        return PRESENT && owner instanceof FastDfsClient;
    }

    @Override
    public List<Server> servers(PoolOwner owner) {
        return Client.servers(owner);
    }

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
