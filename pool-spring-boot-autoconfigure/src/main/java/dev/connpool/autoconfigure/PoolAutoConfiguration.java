package dev.connpool.autoconfigure;

import dev.connpool.autoconfigure.internal.PoolPrefix;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** Provides {@link Pools}, a pool for each connection factory bean, and the lifecycle of every pool. */
@AutoConfiguration
@EnableConfigurationProperties(PoolProperties.class)
@Import(FactoryPoolRegistrar.class)
public final class PoolAutoConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static PoolBindHandlerAdvisor poolBindHandlerAdvisor() {
        return new PoolBindHandlerAdvisor();
    }

    @Bean
    PoolSettingsBinder poolSettingsBinder(
            Environment environment, PoolProperties properties, ConfigurableListableBeanFactory beans) {
        List<Class<?>> clients = Stream.of(beans.getBeanNamesForType(ClientProperties.class, true, false))
                .<Class<?>>map(name -> Objects.requireNonNull(beans.getType(name)))
                .toList();
        return new PoolSettingsBinder(environment, properties, new KnownKeys(PoolPrefix.of(environment), clients));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static PoolBeans poolBeansPostProcessor(ConfigurableListableBeanFactory beans) {
        return new PoolBeans(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static FactoryPoolRegistrar poolFactoryRegistrar(BeanFactory beans) {
        return new FactoryPoolRegistrar(beans);
    }

    @Bean(Pools.BEAN_NAME)
    Pools pools(PoolBeans beans) {
        Pools pools = new Pools(beans);
        beans.onChange(pools::changed);
        return pools;
    }

    @Bean
    ChildContextListener poolChildContextListener(ApplicationContext context, Pools pools) {
        return new ChildContextListener(context, pools);
    }

    @Bean
    RefreshListener poolRefreshListener(PoolBeans beans, Pools pools, PoolSettingsBinder binder) {
        return new RefreshListener(beans, pools, binder);
    }

    @Bean(PoolLifecycle.BEAN_NAME)
    PoolLifecycle poolLifecycle(ConfigurableApplicationContext context, PoolBeans beans, PoolSettingsBinder binder) {
        return new PoolLifecycle(context, beans, binder);
    }
}
