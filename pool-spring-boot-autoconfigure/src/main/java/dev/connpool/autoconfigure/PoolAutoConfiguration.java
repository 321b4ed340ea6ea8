package dev.connpool.autoconfigure;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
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

    @Bean(Pools.BEAN_NAME)
    Pools pools(ConfigurableListableBeanFactory beans) {
        return new Pools(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static SharedDrain poolSharedDrain(ConfigurableApplicationContext context) {
        return new SharedDrain(context);
    }
}
