package dev.connpool.autoconfigure;

import static java.util.stream.Collectors.groupingBy;

import dev.connpool.core.PoolOwner;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Finds the beans that own pools, names them, and makes each outlive the beans that reach it indirectly. */
final class PoolBeans {

    private final ConfigurableListableBeanFactory beans;

    PoolBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** A mock in an application's test answers null to everything. */
    static boolean isMock(PoolOwner owner) {
        return owner.name() == null;
    }

    SortedMap<String, PoolOwner> byName() {
        List<Bean> found = Arrays.stream(beans.getBeanNamesForType(PoolOwner.class, false, true))
                .map(beanName -> new Bean(beanName, beans.getBean(beanName, PoolOwner.class)))
                .filter(bean -> !isMock(bean.owner()))
                .sorted(Comparator.comparing(bean -> !bean.isAutoConfigured()))
                .toList();
        found.forEach(bean -> beans.registerDependentBean(bean.name(), Pools.BEAN_NAME));

        Map<String, List<Bean>> groups =
                found.stream().collect(groupingBy(bean -> bean.owner().name()));
        SortedMap<String, PoolOwner> owners = new TreeMap<>();
        groups.forEach((name, namesakes) -> owners.put(name, namesakes.get(0).owner()));
        for (List<Bean> namesakes : groups.values()) {
            for (int i = 1; i < namesakes.size(); i++) {
                Bean bean = namesakes.get(i);
                Optional<Bean> twin = namesakes.subList(0, i).stream()
                        .filter(bean::sharesPoolsWith)
                        .findFirst();
                if (twin.isPresent()) {
                    outliveUsersOf(bean, twin.get());
                    outliveUsersOf(twin.get(), bean);
                } else {
                    owners.put(owners.containsKey(bean.name()) ? bean.name() + "-bean" : bean.name(), bean.owner());
                }
            }
        }
        return owners;
    }

    /** Closing a decorator closes the pool behind it, and the other way round. */
    private void outliveUsersOf(Bean bean, Bean twin) {
        for (String user : beans.getDependentBeans(twin.name())) {
            if (!user.equals(bean.name())) {
                beans.registerDependentBean(bean.name(), user);
            }
        }
    }

    private record Bean(String name, PoolOwner owner) {

        boolean isAutoConfigured() {
            return name.equalsIgnoreCase(owner.name() + "Client")
                    || name.equals(FactoryPoolRegistrar.poolBeanName(owner.name()));
        }

        /** A decorator shows the pools of what it wraps, which must not be counted twice. */
        boolean sharesPoolsWith(Bean other) {
            return owner.equals(other.owner) || !Collections.disjoint(owner.pools(), other.owner.pools());
        }
    }
}
