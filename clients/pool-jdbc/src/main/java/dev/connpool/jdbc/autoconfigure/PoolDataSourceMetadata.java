package dev.connpool.jdbc.autoconfigure;

import dev.connpool.core.PoolOwner;
import dev.connpool.jdbc.PoolDataSource;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.boot.jdbc.metadata.AbstractDataSourcePoolMetadata;

/** What Boot needs for its {@code jdbc.connections.*} meters, its {@code db} health and Hibernate's settings. */
final class PoolDataSourceMetadata extends AbstractDataSourcePoolMetadata<PoolDataSource> {

    private PoolDataSourceMetadata(PoolDataSource pool) {
        super(pool);
    }

    /** Null for any other kind of data source. */
    static @Nullable PoolDataSourceMetadata of(DataSource dataSource) {
        PoolDataSource pool = DataSourceUnwrapper.unwrap(dataSource, PoolOwner.class, PoolDataSource.class);
        return pool == null ? null : new PoolDataSourceMetadata(pool);
    }

    @Override
    public Integer getActive() {
        return getDataSource().stats().busy();
    }

    @Override
    public Integer getIdle() {
        return getDataSource().stats().idle();
    }

    @Override
    public Integer getMax() {
        return getDataSource().settings().maxActive() * servers();
    }

    @Override
    public Integer getMin() {
        return getDataSource().settings().minIdle() * servers();
    }

    private int servers() {
        return Math.max(1, getDataSource().pools().size());
    }

    @Override
    @SuppressWarnings("NullAway") // Boot allows null, and says so from version 4.
    public @Nullable String getValidationQuery() {
        return getDataSource().validationQuery();
    }

    @Override
    public Boolean getDefaultAutoCommit() {
        return getDataSource().isAutoCommit();
    }
}
