package dev.connpool.autoconfigure;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.ConstructorArgumentValues;
import org.springframework.beans.factory.config.RuntimeBeanReference;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.ResolvableType;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Defines a {@code ConnectionPool<C>} for each {@code ConnectionFactory<C>} bean. The factory
 * {@code orders} gets the bean {@code ordersPool}, with the qualifier {@code orders}.
 */
final class FactoryPoolRegistrar implements ImportBeanDefinitionRegistrar {

    private final ConfigurableListableBeanFactory beans;

    FactoryPoolRegistrar(BeanFactory beans) {
        this.beans = (ConfigurableListableBeanFactory) beans;
    }

    static String poolBeanName(String factoryName) {
        return factoryName + "Pool";
    }

    /** The factory method of each definition. Unlike a supplier, it survives AOT processing. */
    static <C> ConnectionPool<C> createPool(String name, ConnectionFactory<C> factory, PoolSettingsBinder binder) {
        return binder.createInstance(name, settings -> ConnectionPool.create(name, factory, settings));
    }

    @Override
    public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
        Map<String, ResolvableType> factories = connectionTypes(ConnectionFactory.class);
        Map<String, ResolvableType> declaredPools = connectionTypes(ConnectionPool.class);
        declaredPools.keySet().removeIf(name -> !isDefaultCandidate(name) || wrapsAnotherPool(name));
        factories.forEach((name, type) -> {
            // With several factories of one type, only its name says which a declared pool replaces.
            boolean replaced = beans.containsBean(poolBeanName(name))
                    || (count(declaredPools, type) > 0 && count(factories, type) == 1);
            if (!replaced) {
                registry.registerBeanDefinition(poolBeanName(name), definePool(name, type));
            }
        });
    }

    private RootBeanDefinition definePool(String factoryName, ResolvableType connectionType) {
        RootBeanDefinition pool = new RootBeanDefinition(FactoryPoolRegistrar.class);
        pool.setFactoryMethodName("createPool");
        pool.setTargetType(
                connectionType.resolve() == null
                        ? ResolvableType.forClass(ConnectionPool.class)
                        : ResolvableType.forClassWithGenerics(ConnectionPool.class, connectionType));
        ConstructorArgumentValues arguments = pool.getConstructorArgumentValues();
        arguments.addIndexedArgumentValue(0, factoryName);
        arguments.addIndexedArgumentValue(1, new RuntimeBeanReference(factoryName));
        arguments.addIndexedArgumentValue(2, new RuntimeBeanReference(PoolSettingsBinder.class));
        pool.addQualifier(new AutowireCandidateQualifier(Qualifier.class, factoryName));
        pool.setPrimary(beans.containsBeanDefinition(factoryName)
                && beans.getBeanDefinition(factoryName).isPrimary());
        return pool;
    }

    /** For each bean of a generic type, its type argument, found without creating the bean. */
    private Map<String, ResolvableType> connectionTypes(Class<?> generic) {
        Map<String, ResolvableType> types = new LinkedHashMap<>();
        for (String name : beans.getBeanNamesForType(generic, true, false)) {
            if (!ScopedProxyUtils.isScopedTarget(name)) {
                ResolvableType declared = beans.containsBeanDefinition(name)
                        ? beans.getMergedBeanDefinition(name)
                                .getResolvableType()
                                .as(generic)
                        : ResolvableType.NONE;
                ResolvableType type = declared.resolve() != null
                        ? declared
                        : ResolvableType.forClass(beans.getType(name, false)).as(generic);
                types.put(name, type.getGeneric());
            }
        }
        return types;
    }

    private boolean isDefaultCandidate(String name) {
        return !beans.containsBeanDefinition(name)
                || !(beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition)
                || definition.isDefaultCandidate();
    }

    /** A decorator, such as a thread-bound pool, needs our pool and so cannot replace it. */
    private boolean wrapsAnotherPool(String name) {
        Method method = beans.containsBeanDefinition(name)
                        && beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition
                ? definition.getResolvedFactoryMethod()
                : null;
        return method != null && List.of(method.getParameterTypes()).contains(ConnectionPool.class);
    }

    private static long count(Map<String, ResolvableType> types, ResolvableType type) {
        return types.values().stream()
                .filter(other -> other.toString().equals(type.toString()))
                .count();
    }
}
