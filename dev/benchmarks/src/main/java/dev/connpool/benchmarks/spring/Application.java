package dev.connpool.benchmarks.spring;

import dev.connpool.core.ConnectionFactory;
import java.util.Arrays;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.support.GenericApplicationContext;

/** A Boot application with Actuator and Prometheus, no web server, and any number of pools of stubs. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
class Application {

    static ConfigurableApplicationContext start(int pools, String... properties) {
        return new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.NONE)
                .registerShutdownHook(false)
                .properties(
                        "spring.main.banner-mode=off",
                        "logging.level.root=error",
                        // Other benchmarks bring these modules, which would dial their default servers.
                        "pool.redis.enabled=false",
                        "pool.jdbc.enabled=false",
                        "management.metrics.use-global-registry=false")
                .properties(properties)
                .initializers((GenericApplicationContext context) -> {
                    for (int i = 0; i < pools; i++) {
                        context.registerBean("stub" + i, Stub.class);
                    }
                })
                .run();
    }

    static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }

    static double millisSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e6;
    }

    static final class Stub implements ConnectionFactory<Object> {
        @Override
        public Object open() {
            return new Object();
        }
    }
}
