package dev.connpool.autoconfigure;

import static java.util.stream.Collectors.groupingBy;

import dev.connpool.core.PoolOwner;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.util.function.SingletonSupplier;

/**
 * Every pool and client of the application, whether auto-configured or declared as a bean. Each
 * {@link PoolOwner} has the statistics of its servers, and controls to resize and evict.
 */
public final class Pools implements SmartInitializingSingleton {

    /** Resolved on first use, so that a connection factory may itself depend on this bean. */
    private final Supplier<SortedMap<String, PoolOwner>> owners;

    Pools(ListableBeanFactory beans) {
        owners = SingletonSupplier.of(() -> Collections.unmodifiableSortedMap(discover(beans)));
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

    private static SortedMap<String, PoolOwner> discover(ListableBeanFactory beans) {
        Map<String, List<Bean>> byName = Arrays.stream(beans.getBeanNamesForType(PoolOwner.class, false, true))
                .map(beanName -> new Bean(beanName, beans.getBean(beanName, PoolOwner.class)))
                .filter(Bean::isReal)
                .sorted(Comparator.comparing(bean -> !bean.isNamedAfterItsPool()))
                .collect(groupingBy(bean -> bean.owner().name()));
        SortedMap<String, PoolOwner> owners = new TreeMap<>();
        byName.forEach((name, namesakes) -> owners.put(name, namesakes.get(0).owner()));
        for (List<Bean> namesakes : byName.values()) {
            for (int i = 1; i < namesakes.size(); i++) {
                Bean bean = namesakes.get(i);
                if (namesakes.subList(0, i).stream().noneMatch(bean::sharesPoolsWith)) {
                    owners.put(owners.containsKey(bean.name()) ? bean.name() + "-bean" : bean.name(), bean.owner());
                }
            }
        }
        return owners;
    }

    private record Bean(String name, PoolOwner owner) {

        /** A mock in an application's test has no name. */
        boolean isReal() {
            return owner.name() != null;
        }

        boolean isNamedAfterItsPool() {
            return name.equalsIgnoreCase(owner.name() + "Client")
                    || name.equals(FactoryPoolRegistrar.poolBeanName(owner.name()));
        }

        /** A decorator shows the pools of what it wraps, which must not be counted twice. */
        boolean sharesPoolsWith(Bean other) {
            return owner.equals(other.owner) || !Collections.disjoint(owner.pools(), other.owner.pools());
        }
    }
}
