package dev.connpool.sample;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import java.time.Duration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;

/** The sample file service. {@link FileStore} is the part that uses the starter. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableConfigurationProperties(SampleProperties.class)
public final class SampleApplication {
    private SampleApplication() {}

    /** Starts the service. */
    public static void main(String[] args) {
        SpringApplication.run(SampleApplication.class, args);
    }

    /** For {@link Incidents}. Its connections lead nowhere, since only who holds them matters. */
    @Bean
    ConnectionPool<Object> stagedPool() {
        PoolSettings settings = PoolSettings.builder()
                .initSize(3)
                .maxActive(3)
                .maxWait(Duration.ofSeconds(3))
                .build();
        return ConnectionPool.create("staged", Object::new, settings);
    }
}
