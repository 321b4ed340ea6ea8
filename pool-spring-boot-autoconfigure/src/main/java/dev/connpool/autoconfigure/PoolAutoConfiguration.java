package dev.connpool.autoconfigure;

import java.util.List;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** Provides {@link Pools}, a pool for each connection factory bean, and the drain at shutdown. */
@AutoConfiguration
@Import(FactoryPoolRegistrar.class)
@ImportRuntimeHints(PoolAutoConfiguration.PropertiesHints.class)
public final class PoolAutoConfiguration {

    @Bean
    PoolSettingsBinder poolSettingsBinder(Environment environment) {
        return new PoolSettingsBinder(environment);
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

    /** Without this, the application would get a FastDFS client on localhost and no hint why. */
    @Bean
    @ConditionalOnMissingClass("dev.connpool.ssdb.SsdbClient")
    @ConditionalOnProperty(SsdbProperties.PREFIX + ".address")
    static BeanFactoryPostProcessor poolSsdbModuleCheck() {
        return beans -> {
            throw new PoolConfigurationException(
                    "pool.ssdb.address is set, but the SSDB client is not on the class path.",
                    List.of(),
                    "Add the dependency dev.connpool:pool-ssdb, or remove the setting.",
                    null);
        };
    }

    static final class PropertiesHints extends BindableRuntimeHintsRegistrar {
        PropertiesHints() {
            super(PoolProperties.class, FastDfsProperties.class, SsdbProperties.class);
        }
    }
}
