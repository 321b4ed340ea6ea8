package dev.connpool.autoconfigure.ssdb;

import dev.connpool.autoconfigure.PoolAutoConfiguration;
import dev.connpool.autoconfigure.PoolSettingsBinder;
import dev.connpool.autoconfigure.SsdbConnectionDetails;
import dev.connpool.autoconfigure.internal.ConditionalOnPoolProperty;
import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import dev.connpool.autoconfigure.internal.PoolPrefix;
import dev.connpool.core.CallObserver;
import dev.connpool.ssdb.SsdbClient;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Provides an {@link SsdbClient} when an address is set. */
@AutoConfiguration(after = PoolAutoConfiguration.class)
@EnableConfigurationProperties(SsdbProperties.class)
public final class SsdbAutoConfiguration {

    private static final String CLIENT_CLASS = "dev.connpool.ssdb.SsdbClient";
    private static final String ADDRESS = SsdbProperties.PREFIX + ".address";
    private static final String ENABLED = SsdbProperties.PREFIX + ".enabled";

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = CLIENT_CLASS)
    @ConditionalOnPoolProperty(value = ENABLED, matchIfMissing = true)
    static final class WithModule {

        @Bean
        @ConditionalOnMissingBean
        @Conditional(OnAddressCondition.class)
        SsdbClient ssdbClient(
                SsdbProperties properties,
                PoolSettingsBinder binder,
                ObjectProvider<SsdbConnectionDetails> detailsBean,
                ObjectProvider<CallObserver> observer,
                ObjectProvider<SsdbClientBuilderCustomizer> customizers) {
            SsdbConnectionDetails details = detailsBean.getIfAvailable();
            String address = details != null ? details.getAddress() : joined(properties.getAddress());
            String replicas = joined(details != null ? details.getReplicas() : properties.getReplicas());
            String password = details != null ? details.getPassword() : properties.getPassword();
            return binder.create(properties, settings -> {
                SsdbClient.Builder builder = SsdbClient.builder()
                        .address(Objects.requireNonNullElse(address, ""))
                        .replicas(replicas)
                        .autoPipelining(properties.isAutoPipelining())
                        .connectTimeout(properties.getConnectTimeout())
                        .networkTimeout(properties.getNetworkTimeout())
                        .password(password)
                        .pool(settings);
                observer.ifAvailable(builder::observer);
                customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
                return builder.build();
            });
        }

        private static String joined(@Nullable List<String> addresses) {
            return addresses == null ? "" : String.join(",", addresses);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnMissingClass(CLIENT_CLASS)
    @ConditionalOnPoolProperty(value = ENABLED, matchIfMissing = true)
    static final class WithoutModule {

        /** Without this, the application would get a FastDFS client on localhost and no hint why. */
        @Bean
        @ConditionalOnPoolProperty(ADDRESS)
        static BeanFactoryPostProcessor poolSsdbModuleCheck(Environment environment) {
            return beans -> {
                throw new PoolConfigurationException(
                        PoolPrefix.of(environment).resolve(ADDRESS)
                                + " is set, but the SSDB client is not on the class path.",
                        "Add the dependency dev.connpool:pool-ssdb, or remove the setting.");
            };
        }
    }

    static final class OnAddressCondition extends AnyNestedCondition {

        OnAddressCondition() {
            super(ConfigurationPhase.REGISTER_BEAN);
        }

        @ConditionalOnPoolProperty(ADDRESS)
        static final class Address {}

        @ConditionalOnBean(SsdbConnectionDetails.class)
        static final class Details {}
    }
}
