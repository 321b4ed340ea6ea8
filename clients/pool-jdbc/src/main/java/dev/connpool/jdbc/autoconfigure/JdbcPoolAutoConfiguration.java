package dev.connpool.jdbc.autoconfigure;

import static dev.connpool.jdbc.autoconfigure.JdbcPoolAutoConfiguration.BOOT_3;
import static dev.connpool.jdbc.autoconfigure.JdbcPoolAutoConfiguration.BOOT_4;

import dev.connpool.autoconfigure.PoolAutoConfiguration;
import dev.connpool.autoconfigure.PoolSettingsBinder;
import dev.connpool.autoconfigure.Pools;
import dev.connpool.autoconfigure.internal.ConditionalOnPoolProperty;
import dev.connpool.jdbc.PoolDataSource;
import dev.connpool.jdbc.PoolDataSourceBean;
import java.sql.Connection;
import java.util.List;
import javax.sql.DataSource;
import javax.sql.XADataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;

/**
 * Provides a {@link PoolDataSource} wherever Boot would otherwise choose a pool by itself, and one for each named source. It
 * comes as late as it can, so that another library's data source goes first.
 */
@AutoConfiguration(
        after = PoolAutoConfiguration.class,
        afterName = {
            BOOT_3 + "JndiDataSourceAutoConfiguration",
            BOOT_3 + "XADataSourceAutoConfiguration",
            BOOT_4 + "JndiDataSourceAutoConfiguration",
            BOOT_4 + "XADataSourceAutoConfiguration",
            "org.springframework.boot.test.autoconfigure.jdbc.TestDatabaseAutoConfiguration",
            "org.springframework.boot.jdbc.test.autoconfigure.TestDatabaseAutoConfiguration"
        },
        beforeName = {BOOT_3 + "DataSourceAutoConfiguration", BOOT_4 + "DataSourceAutoConfiguration"})
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@ImportRuntimeHints(JdbcPoolAutoConfiguration.Hints.class)
@EnableConfigurationProperties(JdbcPoolProperties.class)
public final class JdbcPoolAutoConfiguration {

    static final String BOOT_3 = "org.springframework.boot.autoconfigure.jdbc.";
    static final String BOOT_4 = "org.springframework.boot.jdbc.autoconfigure.";

    private static final String SPRING_JDBC = "org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType";
    private static final String BOOT_JDBC = "org.springframework.boot.jdbc.DataSourceUnwrapper";

    @Bean(DataSourceAssembler.BEAN_NAME)
    DataSourceAssembler dataSourceAssembler(
            Environment environment,
            PoolSettingsBinder binder,
            ObjectProvider<PoolDataSourceBuilderCustomizer> customizers) {
        return new DataSourceAssembler(environment, binder, customizers);
    }

    @Bean
    static DeclaredDataSources poolDeclaredDataSources(ApplicationContext context) {
        return new DeclaredDataSources(context);
    }

    @Bean
    StartupReport poolDataSourceReport(
            Environment environment,
            ConfigurableListableBeanFactory beans,
            Pools pools,
            JdbcPoolProperties properties,
            DataSourceAssembler assembler) {
        return new StartupReport(environment, beans, pools, properties, assembler);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {SPRING_JDBC, BOOT_JDBC})
    @ConditionalOnPoolProperty(value = JdbcPoolProperties.PREFIX + ".enabled", matchIfMissing = true)
    @ConditionalOnMissingBean(
            value = {DataSource.class, XADataSource.class},
            type = "io.r2dbc.spi.ConnectionFactory")
    @Conditional(OnPoolLeftToBootCondition.class)
    @Import({Boot3DatabaseConfiguration.class, Boot4DatabaseConfiguration.class, MainSourceRegistrar.class})
    static final class Main {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {SPRING_JDBC, BOOT_JDBC})
    @ConditionalOnPoolProperty(value = JdbcPoolProperties.PREFIX + ".enabled", matchIfMissing = true)
    @Import(NamedSourceRegistrar.class)
    static final class Named {}

    /** For native images: the routing connection is a proxy, and Boot's {@code DataSourceBuilder} finds setters by name. */
    static final class Hints implements RuntimeHintsRegistrar {

        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.proxies().registerJdkProxy(Connection.class);
            for (Class<?> type : List.of(PoolDataSource.class, PoolDataSourceBean.class)) {
                hints.reflection()
                        .registerType(
                                type,
                                MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS,
                                MemberCategory.INVOKE_DECLARED_METHODS);
            }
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
