package dev.connpool.autoconfigure;

import static java.util.stream.Collectors.joining;

import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolUnavailableException;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.springframework.boot.context.properties.source.ConfigurationProperty;

/**
 * The settings of one pool or client: its own section over the shared one.
 *
 * @param prefix the prefix of its own section
 */
record BoundSettings<P extends PoolProperties>(String prefix, Section<?> shared, Section<P> own) {

    private static final List<String> REACH_KEYS = List.of("required", "trackers", "address");

    P properties() {
        return own.properties();
    }

    /** Creates something from the pool settings, tracing a refusal to the lines that caused it. */
    <T> T create(Function<PoolSettings, T> creator) {
        try {
            PoolSettings.Builder builder = PoolSettings.builder();
            shared.properties().applyTo(builder);
            own.properties().applyTo(builder);
            return creator.apply(builder.build());
        } catch (InvalidSettingException e) {
            String names = e.settings().stream().map(this::fullName).collect(joining(" or "));
            throw new PoolConfigurationException(
                    "Invalid " + names + ": " + e.getMessage(), written(e.settings()), "Change " + names + ".", e);
        } catch (PoolUnavailableException e) {
            throw new PoolConfigurationException(
                    "A required server cannot be reached: " + e.getMessage(),
                    written(REACH_KEYS),
                    "Start the server or correct its address. To start without it and keep trying, set "
                            + fullName("required")
                            + " to false.",
                    e);
        }
    }

    private String fullName(String key) {
        boolean inherited = !own.written().containsKey(key) && shared.written().containsKey(key);
        return (inherited ? PoolProperties.PREFIX : prefix) + "." + key;
    }

    private List<ConfigurationProperty> written(Collection<String> keys) {
        return keys.stream()
                .map(key -> own.written().getOrDefault(key, shared.written().getOrDefault(key, List.of())))
                .flatMap(List::stream)
                .toList();
    }
}
