package dev.connpool.autoconfigure;

import dev.connpool.core.PoolSettings;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.Environment;

/**
 * Reads the {@code pool.*} settings. Inject it to tune a pool or client that you build yourself in
 * the same way as the auto-configured ones.
 */
public final class PoolSettingsBinder implements SmartInitializingSingleton {

    private final Binder binder;
    private final KeyCheck keyCheck;
    private final Section<PoolProperties> shared;
    private final Set<String> instancePrefixes = ConcurrentHashMap.newKeySet();

    PoolSettingsBinder(Environment environment) {
        var sources = ConfigurationPropertySources.get(environment);
        binder = new Binder(sources, stripping(new PropertySourcesPlaceholdersResolver(environment)));
        keyCheck = new KeyCheck(sources);
        if (binder.bind(KnownKeys.CHECK_KEYS, Boolean.class).orElse(true)) {
            keyCheck.refuseNearMisses();
        }
        shared = Section.bind(binder, PoolProperties.PREFIX, new PoolProperties());
    }

    /**
     * Returns the settings under {@code pool.instances.<name>}, over those under {@code pool}.
     *
     * @param name the pool's name, in camel or kebab case
     * @return the validated settings
     */
    public PoolSettings settingsFor(String name) {
        return bindInstance(name).create(Function.identity());
    }

    BoundSettings<PoolProperties> bindInstance(String name) {
        String prefix = KnownKeys.instancePrefix(name);
        instancePrefixes.add(prefix);
        return bind(prefix, new PoolProperties());
    }

    <P extends PoolProperties> BoundSettings<P> bind(String prefix, P properties) {
        return new BoundSettings<>(prefix, shared, Section.bind(binder, prefix, properties));
    }

    @Override
    public void afterSingletonsInstantiated() {
        keyCheck.warnOfUnusedKeys(instancePrefixes);
    }

    /** Properties files keep trailing spaces, and mounted secrets a final line break. */
    private static PlaceholdersResolver stripping(PlaceholdersResolver resolver) {
        return value -> {
            Object resolved = resolver.resolvePlaceholders(value);
            return resolved instanceof CharSequence text ? text.toString().strip() : resolved;
        };
    }
}
