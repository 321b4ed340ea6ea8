package dev.connpool.autoconfigure.web;

import dev.connpool.autoconfigure.internal.ConditionalOnPoolProperty;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;

/** Does for WebFlux what {@link LostConnectionAutoConfiguration} does for Spring MVC. */
@AutoConfiguration
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
@ConditionalOnClass(name = "org.springframework.web.reactive.DispatcherHandler")
@ConditionalOnPoolProperty(value = "pool.web.guard-status", matchIfMissing = true)
public final class ReactiveLostConnectionAutoConfiguration {

    @Bean
    DroppedFailureAdapter poolDroppedFailureAdapter(ApplicationContext context) {
        return new DroppedFailureAdapter(context);
    }
}
