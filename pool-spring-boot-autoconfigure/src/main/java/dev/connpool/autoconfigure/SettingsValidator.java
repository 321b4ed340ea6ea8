package dev.connpool.autoconfigure;

import dev.connpool.autoconfigure.KnownKeys.KnownKey;
import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import dev.connpool.autoconfigure.internal.PoolPrefix;
import dev.connpool.core.Secrets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.origin.PropertySourceOrigin;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Finds what Boot's binding accepts but the author did not mean: keys that nothing reads, and ambiguous values. The
 * prefix is a common one, so only a key that is nearly one of ours stops start-up; the application's own are left alone.
 */
final class SettingsValidator {

    private static final Log LOG = LogFactory.getLog(SettingsValidator.class);

    private static final Pattern SECRET = Pattern.compile(".*(password|secret).*");
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{[\\w.-]+}");
    private static final Pattern COLON_OUTSIDE_BRACKETS = Pattern.compile("[^\\[]*:.*");
    private static final Pattern POSITIVE_NUMBER = Pattern.compile("\\+?0*[1-9]\\d{0,17}");

    private final KnownKeys known;
    private final PlaceholdersResolver placeholders;

    /** Without the values that a source of higher precedence overrides. */
    private final List<Setting> settings = new ArrayList<>();

    private final List<UnknownKey> unknown = new ArrayList<>();
    private final Set<String> secrets = new HashSet<>();

    /** Reads the keys that the environment has now. */
    SettingsValidator(Environment environment, KnownKeys known) {
        this.known = known;
        placeholders = new PropertySourcesPlaceholdersResolver(environment);
        ConfigurationPropertyName root = ConfigurationPropertyName.of(known.sharedSection());
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource names) {
                names.filter(root::isAncestorOf).forEach(name -> read(source, name));
            }
        }
    }

    private void read(ConfigurationPropertySource source, ConfigurationPropertyName name) {
        ConfigurationProperty property = source.getConfigurationProperty(name);
        if (property == null) {
            return;
        }
        boolean variable = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
        KnownKey key = known.match(name, variable).orElse(null);
        if (key == null) {
            unknown.add(new UnknownKey(property, variable));
            return;
        }
        Setting setting = new Setting(key, property, source);
        if (settings.stream().noneMatch(earlier -> earlier.overrides(key, source))) {
            settings.add(setting);
        }
        String value = valueOf(setting);
        if (!value.isEmpty() && (setting.isSecret() || !Secrets.mask(value).equals(value))) {
            secrets.add(value);
        }
    }

    void refuseNearMisses() {
        for (UnknownKey written : unknown) {
            ConfigurationPropertyName name = written.property().getName();
            known.withWrongShape(name).ifPresent(meant -> {
                throw new PoolConfigurationException(
                        "The value of " + meant.name() + " has the wrong shape: it was read as a list or a map.",
                        written.property(),
                        "Write it on one line, and in quotes if it starts with a bracket.");
            });
            known.nearMiss(name).ifPresent(meant -> {
                throw new PoolConfigurationException(
                        "Unknown setting %s. Did you mean %s?".formatted(name, meant.name()),
                        written.property(),
                        "Rename it to %s. If the key is your application's own, set %s.check-keys to false, or move our keys with %s."
                                .formatted(meant.name(), known.sharedSection(), PoolPrefix.KEY));
            });
        }
    }

    void refuseAmbiguousValues(String section) {
        settings.stream().filter(setting -> setting.key().isIn(section)).forEach(this::refuseIfAmbiguous);
    }

    private void refuseIfAmbiguous(Setting setting) {
        ConfigurationProperty property = setting.property();
        String value = valueOf(setting);
        if (PLACEHOLDER.matcher(value).matches()) {
            throw new PoolConfigurationException(
                    "This value is a placeholder that nothing defines:",
                    property,
                    "Define the variable or property that it refers to.");
        }
        if (setting.isSecret()
                && setting.key().type() == String.class
                && !(property.getValue() instanceof CharSequence)) {
            throw new PoolConfigurationException(
                    "YAML read this secret as a number or a boolean, which can change its characters:",
                    property,
                    "Put the value in quotes.");
        }
        if (property.getOrigin() instanceof PropertySourceOrigin origin
                && COLON_OUTSIDE_BRACKETS.matcher(origin.getPropertyName()).matches()) {
            throw new PoolConfigurationException(
                    "Spring Boot drops the colon from the key " + origin.getPropertyName() + ":",
                    property,
                    "Put the address in brackets, as in \"[172.17.0.2:23000]\": \"localhost:23000\".");
        }
        if (setting.key().defaultValue() instanceof Duration usual
                && POSITIVE_NUMBER.matcher(value).matches()) {
            checkBareNumber(setting, Long.parseLong(value), usual.toMillis());
        }
    }

    /** A bare number means milliseconds, but most servers' own files count in seconds. */
    private void checkBareNumber(Setting setting, long millis, long defaultMillis) {
        String advice = "Write the unit: %ds for seconds, or %1$dms for milliseconds.".formatted(millis);
        if (millis < Math.max(100, defaultMillis / 50)) {
            String wayOut = setting.key().isIn(known.sharedSection())
                    ? " If the key is your application's own, move our keys with " + PoolPrefix.KEY + "."
                    : "";
            throw new PoolConfigurationException(
                    "%d has no unit and would mean %1$d milliseconds, far below the default:".formatted(millis),
                    setting.property(),
                    advice + wayOut);
        }
        if (millis < Math.max(1000, defaultMillis / 10)) {
            LOG.warn("%s has no unit, and is read as %d milliseconds. %s"
                    .formatted(PoolConfigurationException.locate(setting.property()), millis, advice));
        }
    }

    /** Only warns: another profile may have the pool that a key names. */
    void warnOfUnusedKeys(Collection<String> instanceSections) {
        for (Setting setting : settings) {
            if (known.isOfAnInstance(setting.key()) && instanceSections.stream().noneMatch(setting.key()::isIn)) {
                warn(setting.property(), "no pool has that name. The pools read " + new TreeSet<>(instanceSections));
            }
        }
        for (UnknownKey written : unknown) {
            // Variables do not count: Kubernetes gives a service named pool-ssdb several of its own.
            if (!written.variable() && known.isReserved(written.property().getName())) {
                warn(written.property(), "there is no such setting");
            }
        }
    }

    /** Where the keys that pass a test were written: several places for a list or a map. */
    List<ConfigurationProperty> written(Predicate<KnownKey> test) {
        return settings.stream()
                .filter(setting -> test.test(setting.key()))
                .map(Setting::property)
                .toList();
    }

    Set<String> secrets() {
        return Set.copyOf(secrets);
    }

    private String valueOf(Setting setting) {
        return String.valueOf(
                        placeholders.resolvePlaceholders(setting.property().getValue()))
                .strip();
    }

    private static void warn(ConfigurationProperty property, String reason) {
        LOG.warn("Ignoring " + PoolConfigurationException.locate(property) + ": " + reason);
    }

    private record Setting(KnownKey key, ConfigurationProperty property, ConfigurationPropertySource source) {

        boolean overrides(KnownKey other, ConfigurationPropertySource laterSource) {
            // The entries of a map are merged over all sources.
            return !source.equals(laterSource)
                    && key.isIn(other.section())
                    && key.setting().equals(other.setting())
                    && !Map.class.isAssignableFrom(key.type());
        }

        boolean isSecret() {
            // A driver's properties may hold one too, such as sslpassword.
            String name = key.type() == Map.class ? property.getName().getLastElement(Form.UNIFORM) : key.setting();
            return (key.type() == String.class || key.type() == Map.class)
                    && SECRET.matcher(name).matches();
        }
    }

    private record UnknownKey(ConfigurationProperty property, boolean variable) {}
}
