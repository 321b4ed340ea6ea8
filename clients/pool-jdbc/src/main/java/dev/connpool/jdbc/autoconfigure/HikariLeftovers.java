package dev.connpool.jdbc.autoconfigure;

import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;

import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import dev.connpool.autoconfigure.internal.PoolPrefix;
import dev.connpool.autoconfigure.jdbc.JdbcPoolProperties;
import dev.connpool.jdbc.Credentials;
import dev.connpool.jdbc.Isolation;
import dev.connpool.jdbc.PoolDataSourceBuilder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;

/**
 * The {@code spring.datasource.hikari.*} keys of an application that has just added the module. Those that tune the pool
 * are ignored. Those that decide what a connection does still apply, since dropping a schema, a TLS property or
 * {@code auto-commit: false} could put data in the wrong place.
 */
final class HikariLeftovers {
    private static final String PREFIX = "spring.datasource.hikari";
    private static final String DRIVER_PROPERTIES = "data-source-properties";

    private static final Map<String, String> APPLIED = Map.ofEntries(
            entry("auto-commit", "pool.jdbc.auto-commit"),
            entry("read-only", "pool.jdbc.read-only"),
            entry("transaction-isolation", "pool.jdbc.isolation"),
            entry("catalog", "pool.jdbc.catalog"),
            entry("schema", "pool.jdbc.schema"),
            entry("connection-init-sql", "pool.jdbc.init-sql"),
            entry(DRIVER_PROPERTIES, "pool.jdbc.properties"),
            entry("jdbc-url", "spring.datasource.url"),
            entry("driver-class-name", "spring.datasource.driver-class-name"),
            entry("username", "spring.datasource.username"),
            entry("password", "spring.datasource.password"));

    private static final Map<String, String> IGNORED = Map.ofEntries(
            entry("maximum-pool-size", "pool.jdbc.max-active"),
            entry("minimum-idle", "pool.jdbc.min-idle"),
            entry("connection-timeout", "pool.jdbc.max-wait"),
            entry("validation-timeout", "pool.jdbc.open-timeout"),
            entry("idle-timeout", "pool.jdbc.idle-timeout"),
            entry("max-lifetime", "pool.jdbc.max-lifetime"),
            entry("keepalive-time", "pool.jdbc.keepalive"),
            entry("leak-detection-threshold", "pool.jdbc.leak-threshold"),
            entry("initialization-fail-timeout", "pool.jdbc.required"),
            entry("connection-test-query", "pool.jdbc.validation-query"),
            entry("exception-override-class-name", "pool.jdbc.fatal-sql-states"),
            entry("pool-name", "spring.datasource.name"));

    private final Environment environment;
    private final Binder binder;

    HikariLeftovers(Environment environment) {
        this.environment = environment;
        this.binder = Binder.get(environment);
    }

    /** One warning, with the names of the keys and never their values. */
    void warn() {
        ConfigurationPropertyName prefix = ConfigurationPropertyName.of(PREFIX);
        Set<String> lines = new TreeSet<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource names) {
                names.stream()
                        .filter(prefix::isAncestorOf)
                        .map(name -> name.subName(prefix.getNumberOfElements()).toString())
                        .forEach(key -> lines.add(describe(key)));
            }
        }
        if (!lines.isEmpty()) {
            LogFactory.getLog(JdbcPoolAutoConfiguration.class)
                    .warn(lines.stream()
                            .collect(
                                    joining("\n  ", "ConnPool has replaced HikariCP, whose settings remain:\n  ", "")));
        }
    }

    private String describe(String written) {
        for (Map<String, String> equivalents : List.of(APPLIED, IGNORED)) {
            for (Map.Entry<String, String> known : equivalents.entrySet()) {
                if (isKey(written, known.getKey())) {
                    return "%s.%s %s: use %s"
                            .formatted(
                                    PREFIX,
                                    known.getKey(),
                                    APPLIED.containsKey(known.getKey()) ? "still applies" : "is ignored",
                                    resolve(known.getValue()));
                }
            }
        }
        return PREFIX + "." + written + " is ignored, and has no equivalent";
    }

    /** A variable such as MAXIMUM_POOL_SIZE arrives as maximum.pool.size. */
    private static boolean isKey(String written, String key) {
        String letters = written.replaceAll("[-.]", "");
        String wanted = key.replace("-", "");
        return key.equals(DRIVER_PROPERTIES) ? letters.startsWith(wanted) : letters.equals(wanted);
    }

    private String resolve(String key) {
        return key.startsWith(JdbcPoolProperties.PREFIX)
                ? PoolPrefix.of(environment).resolve(key)
                : key;
    }

    void applyTo(PoolDataSourceBuilder builder, Database database) {
        bind("auto-commit", Boolean.class).ifBound(builder::autoCommit);
        bind("read-only", Boolean.class).ifBound(builder::readOnly);
        bind("transaction-isolation", String.class).ifBound(level -> builder.isolation(isolation(level)));
        bind("catalog", String.class).ifBound(builder::catalog);
        bind("schema", String.class).ifBound(builder::schema);
        bind("connection-init-sql", String.class).ifBound(builder::initSql);
        binder.bind(PREFIX + "." + DRIVER_PROPERTIES, Bindable.mapOf(String.class, String.class))
                .ifBound(properties -> properties.forEach(builder::property));
        if (database.fromProperties()) { // As in Boot, a JdbcConnectionDetails bean wins over these.
            bind("jdbc-url", String.class).ifBound(builder::url);
            bind("driver-class-name", String.class).ifBound(builder::driverClassName);
            BindResult<String> username = bind("username", String.class);
            BindResult<String> password = bind("password", String.class);
            builder.credentials(() -> {
                Credentials boots = database.credentials().get();
                return new Credentials(username.orElse(boots.username()), password.orElse(boots.password()));
            });
        }
    }

    private <T> BindResult<T> bind(String key, Class<T> type) {
        return binder.bind(PREFIX + "." + key, type);
    }

    /** HikariCP takes the name of a constant of {@code Connection}, or its number. */
    private Isolation isolation(String written) {
        String level = written.strip().toUpperCase(Locale.ROOT);
        for (Isolation isolation : Isolation.values()) {
            if (level.equals("TRANSACTION_" + isolation) || level.equals(String.valueOf(isolation.level()))) {
                return isolation;
            }
        }
        throw new PoolConfigurationException(
                PREFIX + ".transaction-isolation (" + written + ") is not a standard isolation level.",
                "Remove it, and set the level with " + resolve("pool.jdbc.init-sql") + ".");
    }
}
