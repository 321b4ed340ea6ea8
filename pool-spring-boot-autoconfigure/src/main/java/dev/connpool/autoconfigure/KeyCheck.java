package dev.connpool.autoconfigure;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Finds keys under {@code pool} that no pool reads. The prefix is a common one, so only a key that
 * is nearly one of ours stops start-up; the application's own are left alone.
 */
final class KeyCheck {

    private static final Log LOG = LogFactory.getLog(KeyCheck.class);

    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of(PoolProperties.PREFIX);

    private static final List<ConfigurationPropertyName> OUR_SECTIONS = List.of(
            ConfigurationPropertyName.of(FastDfsProperties.PREFIX),
            ConfigurationPropertyName.of(SsdbProperties.PREFIX),
            ConfigurationPropertyName.of(KnownKeys.INSTANCES));

    private final List<WrittenKey> keys = new ArrayList<>();

    KeyCheck(Iterable<ConfigurationPropertySource> sources) {
        for (ConfigurationPropertySource source : sources) {
            if (source instanceof IterableConfigurationPropertySource names) {
                for (ConfigurationPropertyName name : names.filter(ROOT::isAncestorOf)) {
                    ConfigurationProperty property = source.getConfigurationProperty(name);
                    if (property != null) {
                        boolean variable = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
                        keys.add(new WrittenKey(property, variable, KnownKeys.match(name, variable)));
                    }
                }
            }
        }
    }

    void refuseNearMisses() {
        for (WrittenKey key : keys) {
            if (key.match().isEmpty()) {
                KnownKeys.misshapen(key.property().getName()).ifPresent(meant -> {
                    throw new PoolConfigurationException(
                            "The value of " + meant + " has the wrong shape: it was read as a list or a map.",
                            key.property(),
                            "Write it on one line, and in quotes if it starts with a bracket.");
                });
                KnownKeys.nearMiss(key.property().getName()).ifPresent(meant -> {
                    throw new PoolConfigurationException(
                            "Unknown setting %s. Did you mean %s?"
                                    .formatted(key.property().getName(), meant),
                            key.property(),
                            "Rename it to %s. If the key is your application's own, set %s to false."
                                    .formatted(meant, KnownKeys.CHECK_KEYS));
                });
            }
        }
    }

    /** Only warns: another profile may have the pool that a key names. */
    void warnOfUnusedKeys(Collection<String> instancePrefixes) {
        Set<String> used = instancePrefixes.stream().map(KnownKeys::flatten).collect(toSet());
        for (WrittenKey key : keys) {
            String match = key.match().orElse("");
            if (match.startsWith(KnownKeys.INSTANCES)
                    && !used.contains(KnownKeys.flatten(match.substring(0, match.lastIndexOf('.'))))) {
                warn(key, "no pool has that name. The pools read " + new TreeSet<>(instancePrefixes));
            } else if (match.isEmpty() && key.isInOurSections()) {
                warn(key, "there is no such setting");
            }
        }
    }

    private static void warn(WrittenKey key, String reason) {
        LOG.warn("Ignoring " + PoolConfigurationException.locate(key.property()) + ": " + reason);
    }

    /** A key as it was written, and the known key that it sets. */
    private record WrittenKey(ConfigurationProperty property, boolean variable, Optional<String> match) {

        /** Variables do not count: Kubernetes gives a service named pool-ssdb several of its own. */
        boolean isInOurSections() {
            return !variable && OUR_SECTIONS.stream().anyMatch(section -> section.isAncestorOf(property.getName()));
        }
    }
}
