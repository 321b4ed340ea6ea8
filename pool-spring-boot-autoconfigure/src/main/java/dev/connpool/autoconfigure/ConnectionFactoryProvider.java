package dev.connpool.autoconfigure;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ServerAddress;

/**
 * Makes the connection factory for an address. A bean of this type named {@code search} gets a balanced pool over the
 * servers in {@code pool.instances.search.servers}, in the way that a {@link ConnectionFactory} bean gets a plain one.
 *
 * @param <C> the connection type
 */
@FunctionalInterface
public interface ConnectionFactoryProvider<C> {

    /**
     * Makes a factory, without I/O. It is called once for each server, when that joins the pool.
     *
     * @param server one of the pool's servers
     * @return the factory of its connections
     */
    ConnectionFactory<C> factoryFor(ServerAddress server);

    /**
     * Returns the port of an address that is written without one.
     *
     * @return the port, or 0, the default, if every address must have its own
     */
    default int defaultPort() {
        return 0;
    }
}
