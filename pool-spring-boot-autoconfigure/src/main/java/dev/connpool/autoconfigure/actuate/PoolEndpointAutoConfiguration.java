package dev.connpool.autoconfigure.actuate;

import dev.connpool.autoconfigure.PoolAutoConfiguration;
import dev.connpool.autoconfigure.PoolSettingsBinder;
import dev.connpool.autoconfigure.Pools;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Provides {@link PoolsEndpoint} once it is exposed, and keeps our secrets out of {@code env} and {@code configprops}. */
@AutoConfiguration(after = PoolAutoConfiguration.class)
@ConditionalOnClass(
        name = "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
@ConditionalOnBean(Pools.class)
public final class PoolEndpointAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnAvailableEndpoint
    PoolsEndpoint poolsEndpoint(Pools pools) {
        return new PoolsEndpoint(pools);
    }

    @Bean
    @ConditionalOnBean(PoolsEndpoint.class)
    PoolsWebExtension poolsWebExtension(PoolsEndpoint endpoint) {
        return new PoolsWebExtension(endpoint);
    }

    @Bean
    OperationInvokerAdvisor poolsEndpointArgumentCheck() {
        return new UnknownArgumentAdvisor();
    }

    @Bean
    SanitizingFunction poolSecretsSanitizingFunction(PoolSettingsBinder binder) {
        return new SecretSanitizer(binder::secrets);
    }
}
