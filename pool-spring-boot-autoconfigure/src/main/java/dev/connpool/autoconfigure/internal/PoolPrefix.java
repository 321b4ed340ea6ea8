package dev.connpool.autoconfigure.internal;

import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.env.Environment;

/**
 * The prefix of the settings: {@code pool}, unless {@code connpool.prefix} moves it.
 *
 * @param name the prefix, in canonical form
 */
public record PoolPrefix(String name) {

    public static final String DEFAULT = "pool";
    public static final String KEY = "connpool.prefix";

    /** Reads the prefix from an environment. */
    public static PoolPrefix of(Environment environment) {
        return of(Binder.get(environment));
    }

    /** Reads the prefix from a binder's sources. */
    public static PoolPrefix of(Binder binder) {
        String name = binder.bind(KEY, String.class).orElse(DEFAULT).strip();
        if (name.isEmpty() || !ConfigurationPropertyName.isValid(name)) {
            throw new PoolConfigurationException(
                    "Invalid %s: '%s' is no prefix.".formatted(KEY, name),
                    "Use lower-case letters, digits, dashes and dots, as in connpool or my-app.pool.");
        }
        return new PoolPrefix(name);
    }

    /** Turns a key as the manual writes it, such as {@code pool.ssdb.address}, into the key that is read. */
    public String resolve(String key) {
        return key.startsWith(DEFAULT) ? name + key.substring(DEFAULT.length()) : key;
    }
}
