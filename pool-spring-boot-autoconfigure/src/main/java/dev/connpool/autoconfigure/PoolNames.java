package dev.connpool.autoconfigure;

import static java.util.stream.Collectors.groupingBy;

import dev.connpool.core.PoolOwner;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.aop.scope.ScopedProxyUtils;

/** Gives each pool and client one name: its own, or its bean's if another has taken that. */
final class PoolNames {

    private PoolNames() {}

    /** Names beans, which are given by bean name. Among equals, the first keeps its own name. */
    static SortedMap<String, PoolOwner> assign(Stream<Map.Entry<String, PoolOwner>> beans) {
        Map<String, List<Bean>> groups = beans.map(Bean::of)
                .sorted(Comparator.comparing(bean -> !bean.isAutoConfigured()))
                .collect(groupingBy(Bean::ownName));
        SortedMap<String, PoolOwner> owners = new TreeMap<>();
        groups.forEach((name, namesakes) -> owners.put(name, namesakes.get(0).owner()));
        for (List<Bean> namesakes : groups.values()) {
            for (int i = 1; i < namesakes.size(); i++) {
                Bean bean = namesakes.get(i);
                if (namesakes.subList(0, i).stream().noneMatch(bean::sharesPoolsWith)) {
                    String name = bean.name();
                    while (owners.containsKey(name)) {
                        name += "-bean";
                    }
                    owners.put(name, bean.owner());
                }
            }
        }
        return Collections.unmodifiableSortedMap(owners);
    }

    private record Bean(String name, PoolOwner owner) {

        static Bean of(Map.Entry<String, PoolOwner> bean) {
            String name = bean.getKey();
            return new Bean(
                    ScopedProxyUtils.isScopedTarget(name) ? ScopedProxyUtils.getOriginalBeanName(name) : name,
                    bean.getValue());
        }

        String ownName() {
            return Objects.requireNonNullElse(owner.name(), name);
        }

        boolean isAutoConfigured() {
            return name.equals("dataSource")
                    || name.equalsIgnoreCase(ownName() + "Client")
                    || name.equals(FactoryPoolRegistrar.poolBeanName(ownName()));
        }

        /** A decorator shows the pools of what it wraps, which must not be counted twice. */
        boolean sharesPoolsWith(Bean other) {
            return owner.equals(other.owner) || !Collections.disjoint(owner.pools(), other.owner.pools());
        }
    }
}
