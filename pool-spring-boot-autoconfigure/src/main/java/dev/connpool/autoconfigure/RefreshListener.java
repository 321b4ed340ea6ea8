package dev.connpool.autoconfigure;

import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.SmartApplicationListener;

/** Follows Spring Cloud's configuration refresh. Its events are known by name, as it is no dependency of ours. */
final class RefreshListener implements SmartApplicationListener {

    private static final String ENVIRONMENT_CHANGED =
            "org.springframework.cloud.context.environment.EnvironmentChangeEvent";
    private static final String SCOPE_REFRESHED =
            "org.springframework.cloud.context.scope.refresh.RefreshScopeRefreshedEvent";

    private final PoolBeans beans;
    private final Pools pools;
    private final PoolSettingsBinder binder;

    RefreshListener(PoolBeans beans, Pools pools, PoolSettingsBinder binder) {
        this.beans = beans;
        this.pools = pools;
        this.binder = binder;
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return type.getName().equals(ENVIRONMENT_CHANGED) || type.getName().equals(SCOPE_REFRESHED);
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        if (event.getClass().getName().equals(ENVIRONMENT_CHANGED)) {
            binder.rebind((name, change) -> pools.find(name).ifPresent(change::applyTo));
        } else {
            // Otherwise a refresh-scoped pool would be missing from health and meters until its next use.
            beans.createAll();
        }
    }
}
