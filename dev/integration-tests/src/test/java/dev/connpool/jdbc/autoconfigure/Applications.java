package dev.connpool.jdbc.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import javax.sql.DataSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.jdbc.core.JdbcTemplate;

/** Whole applications with HikariCP still on the class path, as it is just after adding the module. */
final class Applications {
    static final boolean ON_BOOT_3 = SpringBootVersion.getVersion().startsWith("3");
    static final String BOOT = ON_BOOT_3 ? JdbcPoolAutoConfiguration.BOOT_3 : JdbcPoolAutoConfiguration.BOOT_4;

    @EnableAutoConfiguration
    static class Application {}

    private Applications() {}

    static ApplicationContextRunner application(String... properties) {
        return new ApplicationContextRunner()
                .withUserConfiguration(Application.class)
                .withPropertyValues(JdbcOnlyWhereAsked.KEY + "=true")
                .withPropertyValues(properties);
    }

    static ApplicationContextRunner withYaml(String text) {
        return application().withInitializer(context -> {
            try {
                new YamlPropertySourceLoader()
                        .load("application.yml", new ByteArrayResource(text.getBytes(UTF_8)))
                        .forEach(context.getEnvironment().getPropertySources()::addLast);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    static ApplicationContextInitializer<ConfigurableApplicationContext> variables(Map<String, Object> variables) {
        return context -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables));
    }

    static String query(DataSource source, String sql) {
        return new JdbcTemplate(source).queryForObject(sql, String.class);
    }
}
