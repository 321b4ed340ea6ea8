package dev.connpool.autoconfigure;

import dev.connpool.core.PoolOwner;
import java.util.Collections;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.Supplier;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Every pool and client of the application, whether auto-configured or declared as a bean. Each
 * {@link PoolOwner} has the statistics of its servers, and controls to resize and evict.
 */
public final class Pools implements SmartInitializingSingleton {

    /** Not "pools", which applications use for beans of their own. */
    static final String BEAN_NAME = "connPoolPools";

    /** Resolved on first use, so that a connection factory may itself depend on this bean. */
    private final Supplier<SortedMap<String, PoolOwner>> owners;

    Pools(ConfigurableListableBeanFactory beans) {
        owners = SingletonSupplier.of(() -> Collections.unmodifiableSortedMap(new PoolBeans(beans).byName()));
    }

    /**
     * Returns all pools and clients by name. Where two have one name, those that the application
     * declared go by their bean names.
     *
     * @return an unmodifiable map, sorted by name
     */
    public SortedMap<String, PoolOwner> all() {
        return owners.get();
    }

    /**
     * Looks for a pool or client.
     *
     * @param name its name, such as {@code fastdfs} or that of a connection factory bean
     * @return the pool or client, or empty if none has the name
     */
    public Optional<PoolOwner> find(String name) {
        return Optional.ofNullable(all().get(name));
    }

    /**
     * Returns a pool or client that must exist.
     *
     * @param name its name, such as {@code fastdfs} or that of a connection factory bean
     * @return the pool or client
     * @throws NoSuchElementException if none has the name
     */
    public PoolOwner get(String name) {
        return find(name)
                .orElseThrow(() ->
                        new NoSuchElementException("No pool is named '" + name + "'. There are " + all().keySet()));
    }

    /** Even in a lazy application: otherwise the first health call would open connections. */
    @Override
    public void afterSingletonsInstantiated() {
        all();
    }
}
