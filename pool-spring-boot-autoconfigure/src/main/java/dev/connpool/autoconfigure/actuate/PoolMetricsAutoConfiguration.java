package dev.connpool.autoconfigure.actuate;

import dev.connpool.autoconfigure.PoolAutoConfiguration;
import dev.connpool.autoconfigure.Pools;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/** Provides the meters of every pool. */
@AutoConfiguration(after = PoolAutoConfiguration.class)
@ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
@ConditionalOnBean(Pools.class)
public final class PoolMetricsAutoConfiguration {

    @Bean
    MeterBinder poolMeterBinder(Pools pools) {
        return registry -> pools.watch(new RegistryBindings(registry)::update);
    }
}
