package dev.connpool.autoconfigure;

import dev.connpool.autoconfigure.PoolBindHandlerAdvisor.LenientValues;
import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import dev.connpool.core.BalancedPool;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.ServerAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/**
 * Lays the settings of one pool or client over those under {@code pool}. Inject it to tune a pool or client that you
 * build yourself in the same way as the auto-configured ones.
 */
public final class PoolSettingsBinder {

    private static final Log LOG = LogFactory.getLog(PoolSettingsBinder.class);

    private final Environment environment;
    private final PoolProperties shared;
    private final KnownKeys keys;
    private final Set<String> instanceSections = ConcurrentHashMap.newKeySet();
    private final Map<String, Applied> byPoolName = new ConcurrentHashMap<>();
    private final Map<String, ServerList> serverLists = new ConcurrentHashMap<>();
    private volatile SettingsValidator validator;

    /** The section of each pool that is opening its first connections. */
    private final Map<CompletableFuture<Void>, String> starting = new ConcurrentHashMap<>();

    private volatile boolean started;

    PoolSettingsBinder(Environment environment, PoolProperties shared, KnownKeys keys) {
        this.environment = environment;
        this.shared = shared;
        this.keys = keys;
        validator = new SettingsValidator(environment, keys);
        if (shared.isCheckKeys()) {
            validator.refuseNearMisses();
        }
        validator.refuseAmbiguousValues(keys.sharedSection());
    }

    /**
     * Returns the settings under {@code pool.instances.<name>}, over those under {@code pool}.
     *
     * @param name the pool's name, in camel or kebab case
     * @return the validated settings
     */
    public PoolSettings settingsFor(String name) {
        return bindInstance(name).settings();
    }

    /**
     * Creates a client from its pool settings, over those under {@code pool}. An {@link InvalidSettingException} or a
     * {@link PoolUnavailableException} becomes a failure report with the file and line of the settings at fault.
     *
     * @param properties the client's properties bean
     * @param creator builds the client
     * @return the client
     */
    public <T extends PoolOwner> T create(ClientProperties properties, Function<PoolSettings, T> creator) {
        String section = keys.sectionOf(properties.getClass());
        return create(new Applied(section, merge(section, shared, properties), () -> reread(section)), creator);
    }

    /**
     * As {@link #create(ClientProperties, Function)}, for a client whose settings come from several places.
     *
     * @param section where its own keys are, in canonical form
     * @param settings reads its settings with {@link #bind(String, Object)}, now and after each configuration refresh
     * @param creator builds the client
     * @return the client
     */
    public <T extends PoolOwner> T create(
            String section, Supplier<PoolSettings> settings, Function<PoolSettings, T> creator) {
        instanceSections.add(section);
        Supplier<PoolSettings> checked = () -> reports().translating(section, settings);
        validator.refuseAmbiguousValues(section);
        return create(new Applied(section, checked.get(), checked), creator);
    }

    /**
     * Sets on an object the keys that are written in one section, and leaves its other properties alone.
     *
     * @param section the keys' prefix, in canonical form
     * @param target a properties object
     * @return the target
     */
    public <T> T bind(String section, T target) {
        Binder.get(environment).bind(section, Bindable.ofInstance(target), new LenientValues(BindHandler.DEFAULT));
        return target;
    }

    private <T extends PoolOwner> T create(Applied applied, Function<PoolSettings, T> creator) {
        T client = start(applied, creator);
        byPoolName.put(client.name(), applied);
        return client;
    }

    /**
     * Returns the secrets among the settings, for code that must keep them out of what it shows.
     *
     * @return passwords, secret keys and URLs with credentials, as any property source has them
     */
    public Set<String> secrets() {
        return validator.secrets();
    }

    <T extends PoolOwner> T createInstance(String name, Function<PoolSettings, T> creator) {
        Applied applied = bindInstance(name);
        reports().refuseServers(name, applied.section());
        return start(applied, creator);
    }

    <C> BalancedPool<ServerAddress, C> createBalanced(String name, ConnectionFactoryProvider<C> provider) {
        Applied applied = bindInstance(name);
        InstanceProperties own = bind(applied.section(), new InstanceProperties());
        BalancedPool<ServerAddress, C> pool = start(
                applied,
                settings -> BalancedPool.<ServerAddress, C>builder(name, serversOf(own, provider), provider::factoryFor)
                        .settings(settings)
                        .policy(own.getPolicy())
                        .build());
        serverLists.put(name, new ServerList(pool, provider, pool.servers()));
        return pool;
    }

    private static List<ServerAddress> serversOf(InstanceProperties own, ConnectionFactoryProvider<?> provider) {
        return ServerAddress.parseAll("servers", own.getServers(), provider.defaultPort());
    }

    /** Only if the written list has changed, so that one set in code outlasts other changes. */
    private void rebindServers(String name, String section) {
        ServerList before = serverLists.get(name);
        if (before != null) {
            List<ServerAddress> after = serversOf(bind(section, new InstanceProperties()), before.provider());
            if (!after.equals(before.written())) {
                before.pool().setServers(after);
                serverLists.put(name, new ServerList(before.pool(), before.provider(), after));
            }
        }
    }

    private Applied bindInstance(String name) {
        String section = keys.instanceSection(name);
        instanceSections.add(section);
        // Bound by name: as keys of a map, my-cache, myCache and a variable's MY_CACHE would be three pools.
        Applied applied = new Applied(section, merge(section, shared, bind(section)), () -> reread(section));
        byPoolName.put(name, applied);
        return applied;
    }

    /** During start-up a pool opens its first connections in the background, and {@link #finishStartUp} waits for all. */
    private <T extends PoolOwner> T start(Applied applied, Function<PoolSettings, T> creator) {
        if (started) {
            return reports().translating(applied.section(), () -> creator.apply(applied.settings()));
        }
        PoolSettings suspended = applied.settings().toBuilder().suspended(true).build();
        T owner = reports().translating(applied.section(), () -> creator.apply(suspended));
        // The owner's settings are public, and a pool that is created from suspended ones would never start.
        owner.reconfigure(owner.settings().toBuilder().suspended(false).build());
        starting.put(owner.resume(), applied.section());
        return owner;
    }

    /**
     * Reads the environment again, and passes on each pool's name and change. It does not use the properties beans, in
     * which a key that was removed may keep its old value.
     */
    void rebind(BiConsumer<String, SettingsChange> apply) {
        validator = new SettingsValidator(environment, keys);
        byPoolName.forEach((name, before) -> {
            String section = before.section();
            try {
                validator.refuseAmbiguousValues(keys.sharedSection());
                validator.refuseAmbiguousValues(section);
                PoolSettings after = before.reader().get();
                rebindServers(name, section);
                apply.accept(name, new SettingsChange(before.settings(), after));
                byPoolName.put(name, new Applied(section, after, before.reader()));
            } catch (PoolConfigurationException | BindException | InvalidSettingException | PoolException e) {
                LOG.warn("Pool '" + name + "' keeps its settings. " + e.getMessage());
            }
        });
    }

    private PoolSettings reread(String section) {
        return merge(section, bind(keys.sharedSection()), bind(section));
    }

    private PoolSettings merge(String section, PoolSettingsProperties inherited, PoolSettingsProperties own) {
        validator.refuseAmbiguousValues(section);
        PoolSettings.Builder builder = PoolSettings.builder();
        inherited.applyTo(builder);
        own.applyTo(builder);
        return reports().translating(section, builder::build);
    }

    private FailureReports reports() {
        return new FailureReports(keys, validator);
    }

    private PoolSettingsProperties bind(String section) {
        return bind(section, new PoolSettingsProperties());
    }

    /** Once every pool of the start-up exists, waits until their first connections are open or have failed. */
    void finishStartUp() {
        started = true;
        validator.warnOfUnusedKeys(instanceSections);
        starting.forEach((opening, section) -> {
            try {
                opening.join();
            } catch (CompletionException e) {
                throw e.getCause() instanceof PoolUnavailableException cause
                        ? reports().unreachable(section, cause)
                        : e;
            }
        });
        starting.clear();
    }

    /** The settings that a pool was given, and where and how it reads them. */
    private record Applied(String section, PoolSettings settings, Supplier<PoolSettings> reader) {}

    /** A balanced pool, and its servers as they were last written. */
    private record ServerList(
            BalancedPool<ServerAddress, ?> pool, ConnectionFactoryProvider<?> provider, List<ServerAddress> written) {}
}
