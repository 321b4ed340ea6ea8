package dev.connpool.autoconfigure;

import dev.connpool.core.CallObserver;
import dev.connpool.ssdb.SsdbClient;
import java.util.Objects;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;

/** Provides an {@link SsdbClient} when an address is set. */
@AutoConfiguration(after = PoolAutoConfiguration.class)
@ConditionalOnClass(name = "dev.connpool.ssdb.SsdbClient")
public final class SsdbAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    @Conditional(Wanted.class)
    SsdbClient ssdbClient(
            PoolSettingsBinder binder,
            ObjectProvider<SsdbConnectionDetails> detailsBean,
            ObjectProvider<CallObserver> observer) {
        BoundSettings<SsdbProperties> bound = binder.bind(SsdbProperties.PREFIX, new SsdbProperties());
        SsdbProperties properties = bound.properties();
        SsdbConnectionDetails details = detailsBean.getIfAvailable();
        String address = details != null ? details.getAddress() : properties.getAddress();
        String password = details != null ? details.getPassword() : properties.getPassword();
        return bound.create(settings -> {
            SsdbClient.Builder builder = SsdbClient.builder()
                    .address(Objects.requireNonNullElse(address, ""))
                    .connectTimeout(properties.getConnectTimeout())
                    .networkTimeout(properties.getNetworkTimeout())
                    .password(password)
                    .pool(settings);
            observer.ifAvailable(builder::observer);
            return builder.build();
        });
    }

    static final class Wanted extends AnyNestedCondition {

        Wanted() {
            super(ConfigurationPhase.REGISTER_BEAN);
        }

        @ConditionalOnProperty(SsdbProperties.PREFIX + ".address")
        static final class Address {}

        @ConditionalOnBean(SsdbConnectionDetails.class)
        static final class Details {}
    }
}
