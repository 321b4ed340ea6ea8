package dev.connpool.autoconfigure;

import dev.connpool.core.PoolOwner;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Starts, stops and drains all pools of a context together. The drain is this bean's destruction, not a lifecycle phase:
 * beans may still borrow while they are destroyed, which is after every phase.
 */
final class PoolLifecycle implements SmartLifecycle, ApplicationListener<ContextClosedEvent>, DisposableBean {

    static final String BEAN_NAME = "connPoolLifecycle";

    private static final Log LOG = LogFactory.getLog(PoolLifecycle.class);

    private final ConfigurableApplicationContext context;
    private final PoolBeans beans;
    private final PoolSettingsBinder binder;
    private volatile boolean running;
    private volatile boolean suspended;

    /** Null until the context begins to close. */
    private volatile @Nullable Map<String, PoolOwner> toDrain;

    PoolLifecycle(ConfigurableApplicationContext context, PoolBeans beans, PoolSettingsBinder binder) {
        this.context = context;
        this.beans = beans;
        this.binder = binder;
    }

    /** First to start and last to stop. */
    @Override
    public int getPhase() {
        return Integer.MIN_VALUE;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public void start() {
        if (suspended) {
            suspended = false;
            together("resume", owned(), PoolOwner::resume);
        } else {
            binder.finishStartUp();
        }
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        if (toDrain == null) {
            suspended = true;
            together("suspend", owned(), PoolOwner::suspend);
        }
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (context.equals(event.getApplicationContext())) {
            Map<String, PoolOwner> owned = owned();
            owned.keySet().retainAll(ShutdownOrder.arrange(context.getBeanFactory(), BEAN_NAME, owned.keySet()));
            toDrain = owned;
        }
    }

    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    @Override
    public void destroy() {
        Map<String, PoolOwner> owners = toDrain;
        if (owners != null) {
            beans.stopReportingChanges();
            together("drain", owners, PoolOwner::closeAsync);
        }
    }

    /** An empty destroy method is how a bean says that the context does not own it. */
    private Map<String, PoolOwner> owned() {
        ConfigurableListableBeanFactory factory = context.getBeanFactory();
        Map<String, PoolOwner> owned = beans.present();
        owned.keySet()
                .removeIf(name -> !factory.containsBeanDefinition(name)
                        || "".equals(factory.getBeanDefinition(name).getDestroyMethodName()));
        return owned;
    }

    /** Begins a step on every pool, and then waits for all. One pool's failure does not keep the others from it. */
    private static void together(
            String verb, Map<String, PoolOwner> owners, Function<PoolOwner, CompletableFuture<Void>> step) {
        List<CompletableFuture<Void>> steps = owners.entrySet().stream()
                .map(bean -> CompletableFuture.completedFuture(bean.getValue())
                        .thenCompose(step)
                        .exceptionally(failure -> {
                            LOG.warn("Could not " + verb + " the bean '" + bean.getKey() + "'", failure);
                            return null;
                        }))
                .toList();
        steps.forEach(CompletableFuture::join);
    }
}
