package dev.connpool.autoconfigure.actuate;

import dev.connpool.autoconfigure.PoolAutoConfiguration;
import dev.connpool.autoconfigure.Pools;
import java.util.regex.Pattern;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Provides {@link PoolsEndpoint} once it is exposed, and keeps our secrets out of {@code env}. */
@AutoConfiguration(after = PoolAutoConfiguration.class)
@ConditionalOnClass(
        name = "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
@ConditionalOnBean(Pools.class)
public final class PoolEndpointAutoConfiguration {

    private static final Pattern SECRET_KEYS =
            Pattern.compile("(?i)pool[._](ssdb[._]password|fastdfs[._]secret[-_]?key)");

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnAvailableEndpoint
    PoolsEndpoint poolsEndpoint(Pools pools) {
        return new PoolsEndpoint(pools);
    }

    @Bean
    SanitizingFunction poolSecretsSanitizingFunction() {
        return data -> SECRET_KEYS.matcher(data.getKey()).matches() ? data.withSanitizedValue() : data;
    }
}
