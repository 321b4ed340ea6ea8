package dev.connpool.jdbc.autoconfigure;

import dev.connpool.jdbc.PoolDataSourceBuilder;

/** A bean that changes the main data source beyond what its keys can. Named sources are left alone. */
@FunctionalInterface
public interface PoolDataSourceBuilderCustomizer {

    /** Gets the builder after the keys are applied. */
    void customize(PoolDataSourceBuilder builder);
}
