package dev.connpool.autoconfigure;

import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.Function;

/** One pool's configured settings before and after a refresh. */
record SettingsChange(PoolSettings before, PoolSettings after) {

    /** Applies only the sizes and waits that changed, so that a resize, or a value set in code, outlasts other changes. */
    void applyTo(PoolOwner owner) {
        if (before.equals(after)) {
            return;
        }
        PoolSettings present = owner.settings();
        PoolSettings.Builder next = (before.maxActive() == after.maxActive()
                        ? present
                        : present.withMaxActive(after.maxActive()))
                .toBuilder();
        ifChanged(PoolSettings::initSize, next::initSize);
        ifChanged(PoolSettings::minIdle, next::minIdle);
        ifChanged(settings -> limit(settings.maxTotal()), next::maxTotal);
        ifChanged(PoolSettings::maxWait, next::maxWait);
        ifChanged(settings -> limit(settings.maxWaiters()), next::maxWaiters);
        ifChanged(PoolSettings::drainTimeout, next::drainTimeout);
        owner.reconfigure(next.build());
    }

    private <T> void ifChanged(Function<PoolSettings, T> setting, Consumer<T> setter) {
        if (!setting.apply(before).equals(setting.apply(after))) {
            setter.accept(setting.apply(after));
        }
    }

    private static int limit(OptionalInt limit) {
        return limit.orElse(Integer.MAX_VALUE);
    }
}
