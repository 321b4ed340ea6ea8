package dev.connpool.autoconfigure;

import dev.connpool.core.CallObserver;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.PoolOwner;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsClientBuilder;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.util.unit.DataSize;

/** Provides a {@link FastDfsClient} when trackers are set, or when the application pools nothing else. */
@AutoConfiguration(after = {PoolAutoConfiguration.class, SsdbAutoConfiguration.class})
@ConditionalOnClass(name = "dev.connpool.fastdfs.FastDfsClient")
public final class FastDfsAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    @Conditional(Wanted.class)
    FastDfsClient fastDfsClient(
            PoolSettingsBinder binder,
            ObjectProvider<FastDfsConnectionDetails> details,
            ObjectProvider<CallObserver> observer) {
        BoundSettings<FastDfsProperties> bound = binder.bind(FastDfsProperties.PREFIX, new FastDfsProperties());
        FastDfsProperties properties = bound.properties();
        return bound.create(settings -> {
            FastDfsClientBuilder builder = FastDfsClient.builder()
                    .trackers(details.getIfAvailable(() -> properties::getTrackers)
                            .getTrackers())
                    .connectTimeout(properties.getConnectTimeout())
                    .networkTimeout(properties.getNetworkTimeout())
                    .charset(properties.getCharset())
                    .addressMap(properties.getAddressMap())
                    .secretKey(properties.getSecretKey())
                    .webUrl(properties.getWebUrl())
                    .verify(properties.getVerify())
                    .pool(settings);
            Optional.ofNullable(properties.getMaxInMemory())
                    .map(DataSize::toBytes)
                    .ifPresent(builder::maxInMemory);
            observer.ifAvailable(builder::observer);
            return builder.build();
        });
    }

    static final class Wanted extends AnyNestedCondition {

        Wanted() {
            super(ConfigurationPhase.REGISTER_BEAN);
        }

        @ConditionalOnProperty(FastDfsProperties.PREFIX + ".trackers")
        static final class TrackersAsText {}

        @ConditionalOnProperty(FastDfsProperties.PREFIX + ".trackers[0]")
        static final class TrackersAsList {}

        @ConditionalOnBean(FastDfsConnectionDetails.class)
        static final class Details {}

        @ConditionalOnMissingBean({ConnectionFactory.class, PoolOwner.class})
        static final class NothingElse {}
    }
}
