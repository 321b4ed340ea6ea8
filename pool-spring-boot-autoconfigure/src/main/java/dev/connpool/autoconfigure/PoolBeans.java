package dev.connpool.autoconfigure;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.PoolOwner;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;

/**
 * Follows the pools and clients that one context creates and destroys. A refresh-scoped bean is known by its present
 * target, and a prototype, which its user owns, not at all.
 */
final class PoolBeans implements DestructionAwareBeanPostProcessor {

    private final ConfigurableListableBeanFactory beans;

    /** Guarded by itself. */
    private final Map<String, PoolOwner> byBeanName = new LinkedHashMap<>();

    private volatile Runnable changeListener = () -> {};

    PoolBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    void onChange(Runnable listener) {
        changeListener = listener;
    }

    /** Renaming every pool as each is destroyed would take quadratic time, and nobody looks any more. */
    void stopReportingChanges() {
        changeListener = () -> {};
    }

    /** Those that exist now, by bean name and in order of creation. */
    Map<String, PoolOwner> present() {
        synchronized (byBeanName) {
            return new LinkedHashMap<>(byBeanName);
        }
    }

    /** Creates those that are lazy, or that a refresh has destroyed. */
    void createAll() {
        for (String name : beans.getBeanNamesForType(PoolOwner.class)) {
            if (!beans.containsBeanDefinition(name)) {
                // Registered as an object, so no post-processor saw it.
                add(beans.getBean(name), name);
            } else if (isLongLived(name)) {
                beans.getBean(name);
            }
        }
    }

    /** Sees the bean before other post-processors wrap it. */
    @Override
    public Object postProcessBeforeInitialization(Object bean, String beanName) {
        return postProcessAfterInitialization(bean, beanName);
    }

    /** The only callback for the product of a factory bean. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (bean instanceof PoolOwner && isLongLived(beanName)) {
            add(bean, beanName);
        }
        return bean;
    }

    @Override
    public boolean requiresDestruction(Object bean) {
        return bean instanceof PoolOwner || bean instanceof ConnectionFactory;
    }

    @Override
    public void postProcessBeforeDestruction(Object bean, String beanName) {
        if (bean instanceof ConnectionFactory && ScopedProxyUtils.isScopedTarget(beanName)) {
            evictPoolsOf(ScopedProxyUtils.getOriginalBeanName(beanName));
        }
        boolean removed;
        synchronized (byBeanName) {
            removed = byBeanName.remove(beanName, bean);
        }
        if (removed) {
            changeListener.run();
        }
    }

    /** The next target of a refreshed factory may have another server or password. */
    private void evictPoolsOf(String factoryName) {
        Map<String, PoolOwner> present = present();
        for (String dependent : beans.getDependentBeans(factoryName)) {
            PoolOwner pool = present.get(dependent);
            if (pool != null) {
                pool.evictAll();
            }
        }
    }

    private void add(Object bean, String beanName) {
        if (bean instanceof PoolOwner owner && !(bean instanceof ScopedObject)) {
            boolean added;
            synchronized (byBeanName) {
                added = byBeanName.putIfAbsent(beanName, owner) == null;
            }
            if (added) {
                changeListener.run();
            }
        }
    }

    private boolean isLongLived(String beanName) {
        if (!beans.containsBeanDefinition(beanName)) {
            return false;
        }
        BeanDefinition definition = beans.getMergedBeanDefinition(beanName);
        return definition.isSingleton() || Objects.equals(definition.getScope(), "refresh");
    }
}
