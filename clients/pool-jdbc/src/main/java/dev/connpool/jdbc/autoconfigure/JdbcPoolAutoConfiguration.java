package dev.connpool.jdbc.autoconfigure;

import static dev.connpool.jdbc.autoconfigure.JdbcPoolAutoConfiguration.BOOT_3;
import static dev.connpool.jdbc.autoconfigure.JdbcPoolAutoConfiguration.BOOT_4;

import dev.connpool.autoconfigure.PoolAutoConfiguration;
import dev.connpool.autoconfigure.PoolSettingsBinder;
import dev.connpool.autoconfigure.internal.ConditionalOnPoolProperty;
import dev.connpool.autoconfigure.jdbc.JdbcPoolProperties;
import dev.connpool.jdbc.PoolDataSource;
import javax.sql.DataSource;
import javax.sql.XADataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/** Provides a {@link PoolDataSource} wherever Boot would otherwise choose a pool by itself. */
@AutoConfiguration(
        after = PoolAutoConfiguration.class,
        afterName = {
            BOOT_3 + "JndiDataSourceAutoConfiguration", BOOT_3 + "XADataSourceAutoConfiguration",
            BOOT_4 + "JndiDataSourceAutoConfiguration", BOOT_4 + "XADataSourceAutoConfiguration"
        },
        beforeName = {BOOT_3 + "DataSourceAutoConfiguration", BOOT_4 + "DataSourceAutoConfiguration"})
@EnableConfigurationProperties(JdbcPoolProperties.class)
public final class JdbcPoolAutoConfiguration {

    static final String BOOT_3 = "org.springframework.boot.autoconfigure.jdbc.";
    static final String BOOT_4 = "org.springframework.boot.jdbc.autoconfigure.";

    private static final String SPRING_JDBC = "org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType";
    private static final String BOOT_JDBC = "org.springframework.boot.jdbc.DataSourceUnwrapper";

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {SPRING_JDBC, BOOT_JDBC})
    @ConditionalOnPoolProperty(value = JdbcPoolProperties.PREFIX + ".enabled", matchIfMissing = true)
    @ConditionalOnMissingBean(
            value = {DataSource.class, XADataSource.class},
            type = "io.r2dbc.spi.ConnectionFactory")
    @Conditional(OnPoolLeftToBootCondition.class)
    @Import({Boot3DatabaseConfiguration.class, Boot4DatabaseConfiguration.class})
    static final class Pooled {
        private static final String FETCH = "spring.datasource.connection-fetch";

        private final DataSourceAssembler assembler;

        Pooled(
                Environment environment,
                JdbcPoolProperties properties,
                PoolSettingsBinder binder,
                ObjectProvider<PoolDataSourceBuilderCustomizer> customizers) {
            assembler = new DataSourceAssembler(environment, properties, binder, customizers);
        }

        @Bean
        @ConditionalOnProperty(name = FETCH, havingValue = "eager", matchIfMissing = true)
        PoolDataSource dataSource(Database database) {
            return assembler.create(database);
        }

        /** The pool stays a bean of its own type, which is what gives it health, meters and the drain. */
        @Bean(defaultCandidate = false)
        @ConditionalOnProperty(name = FETCH, havingValue = "lazy")
        PoolDataSource poolDataSource(Database database) {
            return assembler.create(database);
        }

        @Bean("dataSource")
        @ConditionalOnProperty(name = FETCH, havingValue = "lazy")
        DataSource lazyDataSource(@Qualifier("poolDataSource") PoolDataSource pool) {
            return new LazyConnectionDataSourceProxy(pool);
        }
    }

    /** Also for a {@link PoolDataSource} that the application declares itself. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = BOOT_JDBC)
    static final class Metadata {

        @Bean
        @SuppressWarnings("NullAway") // Boot allows null, and says so from version 4.
        DataSourcePoolMetadataProvider poolDataSourceMetadataProvider() {
            return PoolDataSourceMetadata::of;
        }
    }
}
