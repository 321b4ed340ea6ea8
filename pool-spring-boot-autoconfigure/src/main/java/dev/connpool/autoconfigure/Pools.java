package dev.connpool.autoconfigure;

import dev.connpool.core.PoolOwner;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;

/**
 * Every pool and client of the application and of its child contexts, whether auto-configured or declared as a bean.
 * Each {@link PoolOwner} has the statistics of its servers, and controls to resize and evict.
 */
public final class Pools implements SmartInitializingSingleton {

    /** Not "pools", which applications use for beans of their own. */
    static final String BEAN_NAME = "connPoolPools";

    private final PoolBeans beans;

    // Guarded by this.
    private final Map<ApplicationContext, Map<String, PoolOwner>> ofChildren = new LinkedHashMap<>();
    private final List<Consumer<SortedMap<String, PoolOwner>>> watchers = new ArrayList<>();

    /** Null until first use, so that a connection factory may itself depend on this bean. */
    private volatile @Nullable SortedMap<String, PoolOwner> byName;

    Pools(PoolBeans beans) {
        this.beans = beans;
    }

    /**
     * Returns all pools and clients by name. Where two have one name, those that the application
     * declared go by their bean names.
     *
     * @return an unmodifiable map, sorted by name
     */
    public SortedMap<String, PoolOwner> all() {
        if (byName == null) {
            beans.createAll();
        }
        return named();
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

    /**
     * Gives a watcher {@link #all} now, and again whenever a child context or a refresh changes it.
     *
     * @param watcher called under a lock, so it must be quick and must create no beans
     */
    public void watch(Consumer<SortedMap<String, PoolOwner>> watcher) {
        all();
        synchronized (this) {
            watchers.add(watcher);
            watcher.accept(named());
        }
    }

    /** Even in a lazy application: otherwise the first health call would open connections. */
    @Override
    public void afterSingletonsInstantiated() {
        all();
    }

    synchronized void addChild(ApplicationContext child, Map<String, PoolOwner> owners) {
        ofChildren.put(child, owners);
        changed();
    }

    synchronized void removeChild(ApplicationContext child) {
        ofChildren.remove(child);
        changed();
    }

    synchronized void changed() {
        if (byName != null) {
            SortedMap<String, PoolOwner> now = assignNames();
            watchers.forEach(watcher -> watcher.accept(now));
        }
    }

    private synchronized SortedMap<String, PoolOwner> named() {
        SortedMap<String, PoolOwner> named = byName;
        return named != null ? named : assignNames();
    }

    private SortedMap<String, PoolOwner> assignNames() {
        SortedMap<String, PoolOwner> named =
                PoolNames.assign(Stream.concat(Stream.of(beans.present()), ofChildren.values().stream())
                        .flatMap(owners -> owners.entrySet().stream()));
        byName = named;
        return named;
    }
}
