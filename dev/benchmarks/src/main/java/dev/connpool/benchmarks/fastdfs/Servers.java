package dev.connpool.benchmarks.fastdfs;

import dev.connpool.core.ServerAddress;
import java.util.Map;

/**
 * Where the clients connect.
 *
 * @param tracker the tracker to dial
 * @param advertised the one storage, as the tracker names it
 * @param storage what to dial for it, which differs when there is a proxy
 */
record Servers(ServerAddress tracker, ServerAddress advertised, ServerAddress storage) {
    static Servers of(String tracker, String advertised, String storage) {
        return new Servers(address(tracker), address(advertised), address(storage));
    }

    boolean isProxied() {
        return !advertised.equals(storage);
    }

    Map<String, String> addressMap() {
        return isProxied() ? Map.of(advertised.toString(), storage.toString()) : Map.of();
    }

    private static ServerAddress address(String text) {
        return ServerAddress.parse("server", text, 1);
    }
}
