package dev.connpool.autoconfigure.actuate;

import dev.connpool.core.PoolOwner;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;

/** Keeps one registry's meters in step with the application's pools and clients. */
final class RegistryBindings {

    private final MeterRegistry registry;
    private final Map<String, PoolMetrics.Binding> byName = new HashMap<>();

    RegistryBindings(MeterRegistry registry) {
        this.registry = registry;
    }

    void update(Map<String, PoolOwner> owners) {
        // Old meters go first, since a successor's have the same ids.
        Map.copyOf(byName).forEach((name, binding) -> {
            if (!binding.isOf(owners.get(name))) {
                byName.remove(name);
                binding.unbind();
            }
        });
        owners.forEach(
                (name, owner) -> byName.computeIfAbsent(name, unused -> new PoolMetrics(name, owner).bind(registry)));
    }
}
