package dev.connpool.jdbc.autoconfigure;

import dev.connpool.jdbc.Credentials;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.jdbc.autoconfigure.DataSourceProperties;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Reads Boot 4's description of the database. Boot 4 moved these types, so each version has its own class. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = JdbcPoolAutoConfiguration.BOOT_4 + "JdbcConnectionDetails")
@EnableConfigurationProperties(DataSourceProperties.class)
final class Boot4DatabaseConfiguration {

    /** Boot declares this bean only beside a pool of its own, and applications may inject it. */
    @Bean
    @ConditionalOnMissingBean
    JdbcConnectionDetails jdbcConnectionDetails(DataSourceProperties properties) {
        return new FromProperties(properties);
    }

    @Bean
    Database poolDatabase(DataSourceProperties properties, JdbcConnectionDetails details) {
        return new Database(
                properties.getName(),
                details::getJdbcUrl,
                details::getDriverClassName,
                () -> new Credentials(details.getUsername(), details.getPassword()),
                details instanceof FromProperties);
    }

    private record FromProperties(DataSourceProperties properties) implements JdbcConnectionDetails {

        @Override
        public String getJdbcUrl() {
            return properties.determineUrl();
        }

        @Override
        public String getDriverClassName() {
            return properties.determineDriverClassName();
        }

        @Override
        public @Nullable String getUsername() {
            return properties.determineUsername();
        }

        @Override
        public @Nullable String getPassword() {
            return properties.determinePassword();
        }
    }
}
