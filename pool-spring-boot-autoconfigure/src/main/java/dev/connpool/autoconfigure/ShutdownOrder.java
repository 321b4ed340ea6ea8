package dev.connpool.autoconfigure;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Spring destroys a bean after the beans that depend on it. This puts one bean, the drain, between all pools and all
 * that may still borrow, so that the pools can stop lending at one moment.
 */
final class ShutdownOrder {

    private ShutdownOrder() {}

    /**
     * Declares the dependencies.
     *
     * @return the pools that the drain may close: not those that another pool needs until it has drained
     */
    static Set<String> arrange(ConfigurableListableBeanFactory beans, String drain, Set<String> pools) {
        Set<String> needed = reachable(pools, beans::getDependenciesForBean);

        Set<String> lenders = new HashSet<>(pools);
        lenders.add(Pools.BEAN_NAME);
        Set<String> borrowers = reachable(lenders, beans::getDependentBeans);
        // An executor awaits its tasks as it is destroyed, and declares nothing of what they use.
        Collections.addAll(borrowers, beans.getBeanNamesForType(Executor.class, false, false));
        borrowers.removeAll(needed);
        borrowers.removeAll(pools);
        borrowers.remove(drain);

        borrowers.forEach(borrower -> beans.registerDependentBean(drain, borrower));
        pools.forEach(pool -> beans.registerDependentBean(pool, drain));
        Set<String> closable = new HashSet<>(pools);
        closable.removeAll(needed);
        return closable;
    }

    /** The beans that are one or more steps away from any of the given ones. */
    private static Set<String> reachable(Collection<String> start, Function<String, String[]> step) {
        Set<String> found = new HashSet<>();
        Deque<String> pending = new ArrayDeque<>(start);
        while (!pending.isEmpty()) {
            for (String next : step.apply(pending.remove())) {
                if (found.add(next)) {
                    pending.add(next);
                }
            }
        }
        return found;
    }
}
