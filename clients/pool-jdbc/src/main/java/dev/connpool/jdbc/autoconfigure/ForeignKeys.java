package dev.connpool.jdbc.autoconfigure;

import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import dev.connpool.jdbc.Isolation;
import dev.connpool.jdbc.PoolDataSourceBuilder;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Translates the keys that an application wrote for the pool that it had before, so that they keep their effect. */
final class ForeignKeys {
    private static final List<String> POOLS = List.of("hikari", "druid", "tomcat", "dbcp2");

    /** Our key, and then that of each of {@link #POOLS}. Where several are set, the first counts. */
    static final String TABLE = """
            name              pool-name                   name                           name                           -
            url               jdbc-url                    url                            url                            url
            username          username                    username                       username                       username
            password          password                    password                       password                       password
            driver-class-name driver-class-name           driver-class-name              driver-class-name              driver-class-name
            max-active        maximum-pool-size           max-active                     max-active                     max-total
            min-idle          minimum-idle                min-idle                       min-idle                       min-idle
            init-size         -                           initial-size                   initial-size                   initial-size
            max-wait          connection-timeout          max-wait                       max-wait                       max-wait
            max-wait          -                           -                              -                              max-wait-millis
            max-waiters       -                           max-wait-thread-count          -                              -
            validate-after    -                           test-on-borrow                 validation-interval            test-on-borrow
            keepalive         keepalive-time              keep-alive-between-time-millis -                              -
            idle-timeout      idle-timeout                min-evictable-idle-time-millis min-evictable-idle-time-millis min-evictable-idle-time-millis
            max-lifetime      max-lifetime                phy-timeout-millis             max-age                        max-conn-lifetime-millis
            max-uses          -                           phy-max-use-count              -                              -
            leak-threshold    leak-detection-threshold    remove-abandoned-timeout       remove-abandoned-timeout       -
            leak-threshold    -                           remove-abandoned-timeout-millis suspect-timeout               -
            close-leaks       -                           remove-abandoned               remove-abandoned               -
            required          initialization-fail-timeout -                              -                              -
            auto-commit       auto-commit                 default-auto-commit            default-auto-commit            default-auto-commit
            read-only         read-only                   default-read-only              default-read-only              default-read-only
            isolation         transaction-isolation       default-transaction-isolation  default-transaction-isolation  default-transaction-isolation
            catalog           catalog                     default-catalog                default-catalog                default-catalog
            schema            schema                      -                              -                              default-schema
            init-sql          connection-init-sql         -                              init-s-q-l                     -
            init-statements   -                           connection-init-sqls           -                              connection-init-sqls
            validation-query  connection-test-query       validation-query               validation-query               validation-query
            fatal-sql-states  -                           -                              -                              disconnection-sql-codes
            properties        data-source-properties      connect-properties             db-properties                  -
            property-string   -                           connection-properties          connection-properties          connection-properties
            connectTimeout    -                           connect-timeout                -                              -
            socketTimeout     -                           socket-timeout                 -                              -
            """;

    /** HikariCP disregards a shorter time than these, in milliseconds. */
    private static final Map<String, Integer> HIKARI_FLOORS =
            Map.of("max-lifetime", 30_000, "keepalive", 30_000, "idle-timeout", 10_000, "leak-threshold", 2_000);

    /** The pools that Boot turns to only where it finds no HikariCP, or is told to. */
    private static final Map<String, String> FALLBACK_POOLS = Map.of(
            "spring.datasource.tomcat", "org.apache.tomcat.jdbc.pool.DataSource",
            "spring.datasource.dbcp2", "org.apache.commons.dbcp2.BasicDataSource");

    private static final Duration NEVER = Duration.ofDays(365);

    private final Environment environment;
    private final Binder binder;
    private final List<String> prefixes;
    private final Predicate<String> isStale;

    /** By our key. */
    private final Map<String, Object> values = new HashMap<>();

    /** The full name of the key that each value came from. */
    private final Map<String, String> origins = new LinkedHashMap<>();

    /** Takes the prefix of each of {@link #POOLS} in turn, as far as they are given. */
    private ForeignKeys(Environment environment, List<String> prefixes, Predicate<String> isStale) {
        this.environment = environment;
        this.binder = Binder.get(environment);
        this.prefixes = prefixes;
        this.isStale = isStale;
        for (int pool = 0; pool < prefixes.size(); pool++) {
            if (isStale.test(prefixes.get(pool))) {
                continue;
            }
            for (String row : TABLE.lines().toList()) {
                String[] cells = row.split(" +", -1);
                String key = prefixes.get(pool) + "." + cells[pool + 1];
                Object value = key.endsWith("-") ? null : read(cells[0], key, pool == 0);
                if (value != null && values.putIfAbsent(cells[0], value) == null) {
                    origins.put(cells[0], key);
                }
            }
        }
        if (isHikaris("max-active") || isHikaris("min-idle")) {
            values.putIfAbsent("max-active", 10);
            values.putIfAbsent("min-idle", values.get("max-active"));
        }
        if (values.get("max-active") instanceof Integer most) {
            values.computeIfPresent("min-idle", (key, size) -> Math.min(most, (Integer) size));
            values.computeIfPresent("init-size", (key, size) -> Math.min(most, (Integer) size));
        }
    }

    /** Those under {@code spring.datasource}. */
    static ForeignKeys ofBoot(Environment environment) {
        return ofBoot(environment, className -> ClassUtils.isPresent(className, null));
    }

    /** Keys that had no effect beside HikariCP must get none now: an old URL or auto-commit setting would lose data. */
    static ForeignKeys ofBoot(Environment environment, Predicate<String> hasClass) {
        return new ForeignKeys(
                environment,
                POOLS.stream().map(pool -> "spring.datasource." + pool).toList(),
                prefix -> FALLBACK_POOLS.containsKey(prefix)
                        && hasClass.test("com.zaxxer.hikari.HikariDataSource")
                        && !hasClass.test(FALLBACK_POOLS.get(prefix)));
    }

    /** HikariCP's, under a prefix of the application's. */
    static ForeignKeys ofHikari(Environment environment, String prefix) {
        return new ForeignKeys(environment, List.of(prefix), any -> false);
    }

    private boolean isHikaris(String ours) {
        return origins.getOrDefault(ours, "").startsWith(prefixes.get(0) + ".");
    }

    /** The value in our terms. Null if there is none, or if we cannot express it. */
    private @Nullable Object read(String ours, String key, boolean hikari) {
        return switch (ours) {
            case "max-active" ->
                bound(key, Integer.class).filter(size -> size > 0).orElse(null);
            case "min-idle", "init-size", "connectTimeout", "socketTimeout" ->
                bound(key, Integer.class).filter(number -> number >= 0).orElse(null);
            case "max-waiters", "max-uses" ->
                bound(key, Integer.class)
                        .map(most -> most > 0 ? most : Integer.MAX_VALUE)
                        .orElse(null);
            case "max-wait", "keepalive", "idle-timeout", "max-lifetime", "leak-threshold" ->
                bound(key, Duration.class)
                        .map(time -> time(ours, key, time, hikari))
                        .orElse(null);
            case "validate-after" ->
                key.endsWith("test-on-borrow")
                        ? bound(key, Boolean.class)
                                .map(always -> Duration.ofSeconds(always ? 0 : 1))
                                .orElse(null)
                        : bound(key, Duration.class)
                                .filter(time -> !time.isNegative())
                                .orElse(null);
            case "required" -> bound(key, Long.class).map(millis -> millis > 0).orElse(null);
            case "auto-commit", "read-only", "close-leaks" ->
                bound(key, Boolean.class).orElse(null);
            case "isolation" ->
                bound(key, String.class).map(level -> isolation(key, level)).orElse(null);
            case "init-statements", "fatal-sql-states" ->
                binder.bind(key, Bindable.listOf(String.class)).orElse(null);
            case "properties" ->
                binder.bind(key, Bindable.mapOf(String.class, String.class)).orElse(null);
            case "password" -> binder.bind(key, String.class).orElse(null);
            default -> bound(key, String.class).map(String::strip).orElse(null);
        };
    }

    /** A blank value counts as none. */
    private <T> Optional<T> bound(String key, Class<T> type) {
        return StringUtils.hasText(binder.bind(key, String.class).orElse(""))
                ? Optional.of(binder.bind(key, type).get())
                : Optional.empty();
    }

    private static @Nullable Duration time(String ours, String key, Duration written, boolean hikari) {
        if (written.isZero() && key.contains("dbcp2.max-wait")) {
            return written;
        }
        if (written.isZero() || written.isNegative()) {
            return NEVER;
        }
        if (key.endsWith("abandoned-timeout") || key.endsWith("suspect-timeout")) {
            return Duration.ofSeconds(written.toMillis());
        }
        return hikari && written.toMillis() < HIKARI_FLOORS.getOrDefault(ours, 0) ? null : written;
    }

    /** The pools take the name of a constant of {@code Connection} or its number, and -1 for the driver's level. */
    private static @Nullable Isolation isolation(String key, String written) {
        String level = letters(written);
        for (Isolation isolation : Isolation.values()) {
            if (level.contains(letters(isolation.name()))
                    || written.strip().equals(String.valueOf(isolation.level()))) {
                return isolation;
            }
        }
        if (written.strip().equals("-1")) {
            return null;
        }
        throw new PoolConfigurationException(
                key + " (" + written + ") is not a known isolation level.",
                "Remove it, and set the level with init-sql.");
    }

    /** Sets the properties of a bean that has our keys. */
    <T> T bind(T target) {
        Map<String, Object> ours = new HashMap<>(values);
        ours.keySet().removeAll(Set.of("properties", "connectTimeout", "socketTimeout"));
        if (values.get("properties") instanceof Map<?, ?> properties) {
            properties.forEach((name, value) -> ours.put("properties[" + name + "]", value));
        }
        new Binder(new MapConfigurationPropertySource(ours)).bind("", Bindable.ofInstance(target));
        return target;
    }

    JdbcSourceProperties properties() {
        return bind(new JdbcSourceProperties());
    }

    /** Passes on all but the login and the pool's settings. */
    void applyTo(PoolDataSourceBuilder builder, String url) {
        if (values.get("name") instanceof String name) {
            builder.name(name);
        }
        if (values.get("init-statements") instanceof List<?> statements) {
            builder.initStatements(statements.stream().map(String::valueOf).toList());
        }
        for (String entry :
                String.valueOf(values.getOrDefault("property-string", "")).split(";", -1)) {
            String[] pair = entry.split("=", 2);
            if (!entry.isBlank()) {
                builder.property(pair[0].strip(), pair.length == 1 ? "" : pair[1].strip());
            }
        }
        for (String timeout : List.of("connectTimeout", "socketTimeout")) {
            if (values.get(timeout) instanceof Integer millis) {
                if (url.contains(":postgresql:")) {
                    builder.property(timeout, String.valueOf((millis + 999L) / 1000));
                } else if (url.contains(":mysql:") || url.contains(":mariadb:")) {
                    builder.property(timeout, millis.toString());
                } else {
                    origins.remove(timeout);
                }
            }
        }
        properties().applyTo(builder);
    }

    List<String> keysRead() {
        return List.copyOf(origins.values());
    }

    /** One warning, with the names of the keys and never their values. The test gets a key's {@link #letters} after the prefix. */
    void warnOfTheRest(Predicate<String> isReadElsewhere) {
        Set<String> rest = new TreeSet<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource keys) {
                for (String prefix : prefixes) {
                    ConfigurationPropertyName parent = ConfigurationPropertyName.of(prefix);
                    keys.stream()
                            .filter(key -> parent.isAncestorOf(key) && !wasRead(key))
                            .filter(key -> !isReadElsewhere.test(letters(
                                    key.subName(parent.getNumberOfElements()).toString())))
                            .forEach(key -> rest.add(key + (isStale.test(prefix) ? " (its pool is absent)" : "")));
                }
            }
        }
        if (!rest.isEmpty()) {
            LogFactory.getLog(JdbcPoolAutoConfiguration.class)
                    .warn("ConnPool has no equivalent of these keys or of their values, and ignores them: "
                            + String.join(", ", rest));
        }
    }

    private boolean wasRead(ConfigurationPropertyName written) {
        String name = letters((written.isLastElementIndexed() ? written.getParent() : written).toString());
        return origins.entrySet().stream()
                .anyMatch(origin -> origin.getKey().equals("properties")
                        ? name.startsWith(letters(origin.getValue()))
                        : name.equals(letters(origin.getValue())));
    }

    /** What all spellings of a name share: a variable such as MAXIMUM_POOL_SIZE arrives as maximum.pool.size. */
    static String letters(String name) {
        return StringUtils.deleteAny(name.toLowerCase(Locale.ROOT), ".-_ ");
    }
}
