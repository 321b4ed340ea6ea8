package dev.connpool.jdbc.autoconfigure;

import dev.connpool.autoconfigure.PoolSettingsBinder;
import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import dev.connpool.autoconfigure.jdbc.JdbcPoolProperties;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.jdbc.Isolation;
import dev.connpool.jdbc.PoolDataSource;
import dev.connpool.jdbc.PoolDataSourceBuilder;
import dev.connpool.jdbc.SessionReset;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** Builds the data source. Later sources win: Boot's keys, HikariCP's leftovers, our keys, customizers. */
record DataSourceAssembler(
        Environment environment,
        JdbcPoolProperties properties,
        PoolSettingsBinder binder,
        ObjectProvider<PoolDataSourceBuilderCustomizer> customizers) {

    PoolDataSource create(Database database) {
        PoolDataSourceBuilder builder = PoolDataSource.builder()
                .driverClassName(database.driverClassName().get())
                .url(database.url().get())
                .credentials(database.credentials());
        Optional.ofNullable(database.name()).filter(StringUtils::hasText).ifPresent(builder::name);
        HikariLeftovers leftovers = new HikariLeftovers(environment);
        leftovers.warn();
        leftovers.applyTo(builder, database);
        applyProperties(builder);
        return binder.create(properties, settings -> {
            builder.pool(settings);
            customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
            return build(builder);
        });
    }

    private void applyProperties(PoolDataSourceBuilder builder) {
        Optional.ofNullable(properties.getAutoCommit()).ifPresent(builder::autoCommit);
        Optional.ofNullable(properties.getReadOnly()).ifPresent(builder::readOnly);
        Optional.ofNullable(properties.getIsolation())
                .ifPresent(level -> builder.isolation(Isolation.valueOf(level.name())));
        Optional.ofNullable(properties.getCatalog()).ifPresent(builder::catalog);
        Optional.ofNullable(properties.getSchema()).ifPresent(builder::schema);
        Optional.ofNullable(properties.getInitSql()).ifPresent(builder::initSql);
        builder.validationQuery(properties.getValidationQuery());
        properties.getProperties().forEach(builder::property);
        builder.resetSession(SessionReset.valueOf(properties.getResetSession().name()));
        builder.fatalSqlStates(properties.getFatalSqlStates());
    }

    /** The binder would name these two settings under {@code pool.jdbc}, where they are not. */
    private static PoolDataSource build(PoolDataSourceBuilder builder) {
        try {
            return builder.build();
        } catch (InvalidSettingException e) {
            if (e.settings().contains("url") || e.settings().contains("driver-class-name")) {
                throw new PoolConfigurationException(
                        String.valueOf(e.getMessage()),
                        "Change spring.datasource." + e.settings().get(0) + ".");
            }
            throw e;
        }
    }
}
