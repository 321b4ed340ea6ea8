package dev.connpool.autoconfigure.actuate;

import dev.connpool.autoconfigure.internal.ServerDirectory;
import dev.connpool.core.PoolOwner;
import java.util.List;
import org.springframework.core.io.support.SpringFactoriesLoader;

/** Asks every {@link ServerDirectory}. */
final class KnownServers {

    private static final List<ServerDirectory> DIRECTORIES =
            SpringFactoriesLoader.loadFactories(ServerDirectory.class, KnownServers.class.getClassLoader());

    private KnownServers() {}

    static boolean areListedBy(PoolOwner owner) {
        return DIRECTORIES.stream().anyMatch(directory -> directory.supports(owner));
    }

    static double countDown(PoolOwner owner) {
        return (double) of(owner).stream().filter(server -> !server.up()).count();
    }

    static List<ServerDirectory.Server> of(PoolOwner owner) {
        return DIRECTORIES.stream()
                .filter(directory -> directory.supports(owner))
                .flatMap(directory -> directory.servers(owner).stream())
                .toList();
    }
}
