package dev.connpool.autoconfigure.fastdfs;

import static java.util.stream.Collectors.joining;

import dev.connpool.autoconfigure.internal.PoolPrefix;
import dev.connpool.fastdfs.FastDfsClientBuilder;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;

/**
 * Warns once of the {@code fdfs.*} keys that tobato's client left behind. Where only another client's key names the
 * trackers, ours dials those and not the default.
 */
final class LeftoverKeys implements FastDfsClientBuilderCustomizer, Ordered {

    static final String TOBATO_TRACKERS = "fdfs.tracker-list";
    static final String LIBRARY_TRACKERS = "fastdfs.tracker-servers";

    private static final Log LOG = LogFactory.getLog(LeftoverKeys.class);

    private static final ConfigurationPropertyName TOBATO = ConfigurationPropertyName.of("fdfs");
    private static final String TRACKERS = FastDfsProperties.PREFIX + ".trackers";
    private static final List<String> FOREIGN_TRACKERS = List.of(TOBATO_TRACKERS, LIBRARY_TRACKERS);
    private static final Map<String, String> EQUIVALENTS = Map.of(
            "fdfs.tracker-list", "trackers",
            "fdfs.connect-timeout", "connect-timeout",
            "fdfs.so-timeout", "network-timeout",
            "fdfs.web-server-url", "web-url",
            "fdfs.pool.max-total", "max-total",
            "fdfs.pool.max-total-per-key", "max-active",
            "fdfs.pool.min-idle-per-key", "min-idle",
            "fdfs.pool.max-wait-millis", "max-wait",
            "fdfs.pool.min-evictable-idle-time-millis", "idle-timeout",
            "fdfs.pool.time-between-eviction-runs-millis", "keepalive");

    private final PoolPrefix prefix;
    private final Binder binder;
    private final List<String> foreignTrackers;

    LeftoverKeys(Environment environment, boolean hasConnectionDetails) {
        prefix = PoolPrefix.of(environment);
        binder = Binder.get(environment);
        String ourKey = prefix.resolve(TRACKERS);
        boolean hasTrackers = hasConnectionDetails || !list(ourKey).isEmpty();
        String foreignKey = FOREIGN_TRACKERS.stream()
                .filter(key -> !hasTrackers && !list(key).isEmpty())
                .findFirst()
                .orElse(null);
        foreignTrackers = foreignKey == null ? List.of() : list(foreignKey);

        String leftovers = leftovers(environment).map(this::describe).distinct().collect(joining());
        if (foreignKey != null) {
            LOG.warn(
                    "Set %s. Until then the trackers are taken from %s, the only key of another FastDFS client that is read.%s"
                            .formatted(ourKey, foreignKey, leftovers));
        } else if (!leftovers.isEmpty()) {
            String fallback = hasTrackers ? "" : " No tracker is named: set " + ourKey + ".";
            LOG.warn("These keys are for another FastDFS client, and are not read." + fallback + leftovers);
        }
    }

    @Override
    public void customize(FastDfsClientBuilder builder) {
        if (!foreignTrackers.isEmpty()) {
            builder.trackers(foreignTrackers);
        }
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    private List<String> list(String key) {
        return binder.bind(key, Bindable.listOf(String.class)).orElse(List.of());
    }

    private static Stream<ConfigurationPropertyName> leftovers(Environment environment) {
        return StreamSupport.stream(
                        ConfigurationPropertySources.get(environment).spliterator(), false)
                .flatMap(source ->
                        source instanceof IterableConfigurationPropertySource names ? names.stream() : Stream.empty())
                .filter(TOBATO::isAncestorOf)
                .map(name -> name.isLastElementIndexed() ? name.getParent() : name);
    }

    private String describe(ConfigurationPropertyName name) {
        return EQUIVALENTS.entrySet().stream()
                .filter(known -> withoutSeparators(known.getKey()).equals(withoutSeparators(name.toString())))
                .map(known -> "\n    %s: use %s"
                        .formatted(known.getKey(), prefix.resolve(FastDfsProperties.PREFIX + "." + known.getValue())))
                .findFirst()
                .orElse("\n    " + name + ": has no equivalent setting");
    }

    /** In a variable's name, a dash and a dot look alike. */
    private static String withoutSeparators(String key) {
        return key.replaceAll("[.-]", "");
    }
}
