package dev.connpool.autoconfigure.web;

import dev.connpool.autoconfigure.fastdfs.FastDfsAutoConfiguration;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.spring.FastDfsTemplate;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;

/** Provides a {@link FastDfsTemplate} for the application's only or primary {@link FastDfsClient}. */
@AutoConfiguration(after = FastDfsAutoConfiguration.class)
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@ConditionalOnClass(name = "dev.connpool.fastdfs.FastDfsClient")
public final class FastDfsTemplateAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnSingleCandidate(FastDfsClient.class)
    FastDfsTemplate fastDfsTemplate(FastDfsClient files) {
        return new FastDfsTemplate(files);
    }
}
