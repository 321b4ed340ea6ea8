package dev.connpool.autoconfigure;

import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;

/** One pool's configured settings before and after a refresh. */
record SettingsChange(PoolSettings before, PoolSettings after) {

    void applyTo(PoolOwner owner) {
        if (before.maxActive() != after.maxActive()) {
            owner.resize(after.maxActive());
        }
    }
}
