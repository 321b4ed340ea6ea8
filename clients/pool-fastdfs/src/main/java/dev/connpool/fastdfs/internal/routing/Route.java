package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.ServerAddress;

/**
 * A storage to use.
 *
 * @param address what to dial
 * @param advertised what the tracker said, before {@code address-map}
 * @param tracker who said it
 * @param storePath where a new file goes
 */
public record Route(ServerAddress address, ServerAddress advertised, ServerAddress tracker, int storePath) {
    public boolean isSameStorage(Route other) {
        return address.equals(other.address);
    }

    /** Explains an address that the user never configured. */
    String origin() {
        return address.equals(advertised)
                ? "tracker " + tracker + " supplied this address; if it is not reachable from here, translate it with "
                        + "address-map"
                : "tracker " + tracker + " supplied " + advertised + ", which address-map translates";
    }
}
