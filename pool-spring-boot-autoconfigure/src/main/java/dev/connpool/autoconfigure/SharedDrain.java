package dev.connpool.autoconfigure;

import dev.connpool.core.PoolOwner;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Drains each pool as its bean is destroyed, which is after graceful web shutdown and after the
 * beans that use it. A lifecycle phase would close it under them.
 *
 * <p>Every drain timeout counts from when the first pool began to drain, so ten stuck pools delay
 * shutdown no longer than one.
 */
final class SharedDrain implements DestructionAwareBeanPostProcessor, ApplicationListener<ContextClosedEvent> {

    private final ConfigurableApplicationContext context;
    private volatile boolean closing;
    private @Nullable Long firstDrainNanos;

    SharedDrain(ConfigurableApplicationContext context) {
        this.context = context;
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (context.equals(event.getApplicationContext())) {
            closing = true;
        }
    }

    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    @Override
    public boolean requiresDestruction(Object bean) {
        return bean instanceof PoolOwner;
    }

    @Override
    public void postProcessBeforeDestruction(Object bean, String beanName) {
        if (closing && bean instanceof PoolOwner owner && !PoolBeans.isMock(owner) && !isClosedElsewhere(beanName)) {
            Duration left = owner.settings().drainTimeout().minus(sinceFirstDrain());
            owner.close(left.isNegative() ? Duration.ZERO : left);
        }
    }

    /** An empty destroy method is how a bean says that the context does not own it. */
    private boolean isClosedElsewhere(String beanName) {
        ConfigurableListableBeanFactory beans = context.getBeanFactory();
        return beans.containsBeanDefinition(beanName)
                && "".equals(beans.getBeanDefinition(beanName).getDestroyMethodName());
    }

    private synchronized Duration sinceFirstDrain() {
        long now = System.nanoTime();
        if (firstDrainNanos == null) {
            firstDrainNanos = now;
        }
        return Duration.ofNanos(now - firstDrainNanos);
    }
}
