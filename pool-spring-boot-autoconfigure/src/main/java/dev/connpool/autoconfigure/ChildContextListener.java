package dev.connpool.autoconfigure;

import dev.connpool.core.PoolOwner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ApplicationContextEvent;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.ContextRefreshedEvent;

/** Shows the pools of child contexts in this context's {@link Pools}, whose health and meters the children share. */
final class ChildContextListener implements ApplicationListener<ApplicationContextEvent> {

    private final ApplicationContext context;
    private final Pools pools;

    ChildContextListener(ApplicationContext context, Pools pools) {
        this.context = context;
        this.pools = pools;
    }

    @Override
    public void onApplicationEvent(ApplicationContextEvent event) {
        ApplicationContext child = event.getApplicationContext();
        if (child.equals(context)) {
            return;
        }
        if (event instanceof ContextRefreshedEvent) {
            pools.addChild(child, child.getBeansOfType(PoolOwner.class, false, true));
        } else if (event instanceof ContextClosedEvent) {
            pools.removeChild(child);
        }
    }

    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }
}
