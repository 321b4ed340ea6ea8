package dev.connpool.jdbc.autoconfigure;

import static dev.connpool.jdbc.autoconfigure.JdbcPoolAutoConfiguration.BOOT_3;
import static dev.connpool.jdbc.autoconfigure.JdbcPoolAutoConfiguration.BOOT_4;

import org.springframework.beans.factory.annotation.AnnotatedGenericBeanDefinition;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.MethodMetadata;
import org.springframework.util.ClassUtils;

/**
 * Defines the bean {@code dataSource}. DevTools and {@code @AutoConfigureTestDatabase} tell an auto-configured data source
 * from an application's own by the class that declares it, so the definition carries the metadata of Boot's bean method.
 */
record MainSourceRegistrar(Environment environment, ClassLoader loader) implements ImportBeanDefinitionRegistrar {

    static final String BEAN_NAME = "dataSource";

    @Override
    public void registerBeanDefinitions(AnnotationMetadata importer, BeanDefinitionRegistry registry) {
        AnnotatedGenericBeanDefinition definition = new AnnotatedGenericBeanDefinition(
                AnnotationMetadata.introspect(DataSourceAssembler.class), bootsBeanMethod());
        definition.setFactoryBeanName(DataSourceAssembler.BEAN_NAME);
        definition.setFactoryMethodName("mainSource");
        definition.setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        // Among several, a test's embedded database replaces only a primary one.
        definition.setPrimary(!NamedSourceRegistrar.names(environment).isEmpty());
        registry.registerBeanDefinition(BEAN_NAME, definition);
        if (DataSourceAssembler.isLazy(environment)) {
            registry.registerAlias(BEAN_NAME, "poolDataSource");
        }
    }

    private MethodMetadata bootsBeanMethod() {
        String generic = "DataSourceConfiguration$Generic";
        String name = (ClassUtils.isPresent(BOOT_4 + generic, loader) ? BOOT_4 : BOOT_3) + generic;
        return AnnotationMetadata.introspect(ClassUtils.resolveClassName(name, loader))
                .getAnnotatedMethods(Bean.class.getName())
                .iterator()
                .next();
    }
}
