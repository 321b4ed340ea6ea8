package dev.connpool.autoconfigure.web;

import dev.connpool.autoconfigure.internal.ConditionalOnPoolProperty;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.servlet.handler.MappedInterceptor;

/**
 * Keeps Spring from reporting success when a server has hung up on a pooled connection.
 *
 * <p>Spring takes any failure that is caused by an {@code EOFException} or a broken pipe to mean that its own caller has
 * gone. It then drops the failure and leaves the status at 200, although the caller is still waiting.
 */
@AutoConfiguration
@ConditionalOnPoolProperty(value = "pool.web.guard-status", matchIfMissing = true)
public final class LostConnectionAutoConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    static final class Mvc {
        @Bean
        MappedInterceptor poolDroppedFailureInterceptor() {
            return new MappedInterceptor(null, new DroppedFailureInterceptor());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(name = "org.springframework.web.reactive.DispatcherHandler")
    static final class WebFlux {
        @Bean
        DroppedFailureAdapter poolDroppedFailureAdapter(ApplicationContext context) {
            return new DroppedFailureAdapter(context);
        }
    }
}
