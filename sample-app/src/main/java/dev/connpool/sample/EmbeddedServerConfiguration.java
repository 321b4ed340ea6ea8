package dev.connpool.sample;

import dev.connpool.autoconfigure.FastDfsConnectionDetails;
import dev.connpool.test.EmbeddedFastDfs;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Lets the sample run with nothing installed. An application of your own needs none of this. */
@Configuration(proxyBeanMethods = false)
@Conditional(EmbeddedServerConfiguration.NoTrackers.class)
class EmbeddedServerConfiguration {
    private static final Logger LOG = LoggerFactory.getLogger(EmbeddedServerConfiguration.class);

    @Bean
    EmbeddedFastDfs embeddedFastDfs(SampleProperties properties) {
        EmbeddedFastDfs server = EmbeddedFastDfs.start(properties.data().toPath());
        LOG.info("pool.fastdfs.trackers is not set, so an embedded FastDFS keeps the files in {}", server.folder());
        return server;
    }

    @Bean
    FastDfsConnectionDetails embeddedTrackers(EmbeddedFastDfs server) {
        return () -> List.of(server.tracker().address());
    }

    /** Asks the binder, which knows every way to write a list. */
    static final class NoTrackers implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !Binder.get(context.getEnvironment())
                    .bind("pool.fastdfs.trackers", Bindable.listOf(String.class))
                    .isBound();
        }
    }
}
