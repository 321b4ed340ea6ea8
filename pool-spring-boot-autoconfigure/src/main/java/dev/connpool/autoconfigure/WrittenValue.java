package dev.connpool.autoconfigure;

import java.time.Duration;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.origin.PropertySourceOrigin;

/**
 * One value as Boot read it, to be refused if that may not be what its author meant.
 *
 * @param key the setting, without its prefix
 * @param property the value before conversion, and its origin
 * @param converted the value after conversion
 * @param usualDuration the setting's default, if it is a duration
 */
record WrittenValue(
        String key,
        ConfigurationProperty property,
        Object converted,
        @Nullable Duration usualDuration) {

    /** A bare number this many times below the default was probably not meant as milliseconds. */
    private static final int IMPLAUSIBLY_SMALL = 50;

    private static final Set<String> SECRETS = Set.of("password", "secret-key");
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{[\\w.-]+}");
    private static final Pattern COLON_OUTSIDE_BRACKETS = Pattern.compile("[^\\[]*:.*");

    void requireUnambiguous() {
        if (converted instanceof String text && PLACEHOLDER.matcher(text).matches()) {
            throw new PoolConfigurationException(
                    "This value is a placeholder that nothing defines:",
                    property,
                    "Define the variable or property that it refers to.");
        }
        if (SECRETS.contains(key) && !(property.getValue() instanceof CharSequence)) {
            throw new PoolConfigurationException(
                    "YAML read this secret as a number or a boolean, which can change its characters:",
                    property,
                    "Put the value in quotes.");
        }
        if (looksLikeSeconds()) {
            String number = property.getValue().toString().strip();
            throw new PoolConfigurationException(
                    "%s has no unit and would mean %1$s milliseconds, far below the default:".formatted(number),
                    property,
                    "Write the unit: %ss for seconds, or %1$sms for milliseconds.".formatted(number));
        }
        if (property.getOrigin() instanceof PropertySourceOrigin origin
                && COLON_OUTSIDE_BRACKETS.matcher(origin.getPropertyName()).matches()) {
            throw new PoolConfigurationException(
                    "Spring Boot drops the colon from the key " + origin.getPropertyName() + ":",
                    property,
                    "Put the address in brackets, as in \"[172.17.0.2:23000]\": \"localhost:23000\".");
        }
    }

    private boolean looksLikeSeconds() {
        return usualDuration != null
                && converted instanceof Duration duration
                && !duration.isZero()
                && duration.compareTo(usualDuration.dividedBy(IMPLAUSIBLY_SMALL)) < 0
                && property.getValue().toString().strip().equals(Long.toString(duration.toMillis()))
                && !duration.isNegative();
    }
}
