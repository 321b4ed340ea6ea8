package dev.connpool.autoconfigure;

import static java.util.stream.Collectors.joining;

import dev.connpool.autoconfigure.PoolBindHandlerAdvisor.LenientValues;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolUnavailableException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.core.env.Environment;

/**
 * Lays the settings of one pool or client over those under {@code pool}. Inject it to tune a pool or client that you
 * build yourself in the same way as the auto-configured ones.
 */
public final class PoolSettingsBinder implements SmartInitializingSingleton {

    private final Environment environment;
    private final PoolProperties shared;
    private final KnownKeys keys;
    private final SettingsValidator validator;
    private final Set<String> instanceSections = ConcurrentHashMap.newKeySet();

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
        return createInstance(name, Function.identity());
    }

    /**
     * Creates a client from its pool settings, over those under {@code pool}. An {@link InvalidSettingException} or a
     * {@link PoolUnavailableException} becomes a failure report with the file and line of the settings at fault.
     *
     * @param properties the client's properties bean
     * @param creator builds the client
     * @return the client
     */
    public <T> T create(ClientProperties properties, Function<PoolSettings, T> creator) {
        return create(keys.sectionOf(properties.getClass()), properties, creator);
    }

    <T> T createInstance(String name, Function<PoolSettings, T> creator) {
        String section = keys.instanceSection(name);
        instanceSections.add(section);
        // Bound by name: as keys of a map, my-cache, myCache and a variable's MY_CACHE would be three pools.
        return create(section, bind(section), creator);
    }

    private <T> T create(String section, PoolSettingsProperties own, Function<PoolSettings, T> creator) {
        validator.refuseAmbiguousValues(section);
        try {
            PoolSettings.Builder builder = PoolSettings.builder();
            shared.applyTo(builder);
            own.applyTo(builder);
            return creator.apply(builder.build());
        } catch (InvalidSettingException e) {
            throw invalid(section, e);
        } catch (PoolUnavailableException e) {
            throw unreachable(section, e);
        }
    }

    private PoolSettingsProperties bind(String section) {
        return Binder.get(environment)
                .bindOrCreate(
                        section, Bindable.of(PoolSettingsProperties.class), new LenientValues(BindHandler.DEFAULT));
    }

    private PoolConfigurationException invalid(String section, InvalidSettingException failure) {
        String names = failure.settings().stream()
                .map(setting -> sectionThatSets(setting, section) + "." + setting)
                .collect(joining(" or "));
        List<ConfigurationProperty> places = failure.settings().stream()
                .flatMap(setting -> written(sectionThatSets(setting, section), setting).stream())
                .toList();
        return new PoolConfigurationException(
                "Invalid " + names + ": " + failure.getMessage(), places, "Change " + names + ".", failure);
    }

    private PoolConfigurationException unreachable(String section, PoolUnavailableException failure) {
        String requiredIn = sectionThatSets("required", section);
        List<ConfigurationProperty> places = new ArrayList<>(written(requiredIn, "required"));
        places.addAll(validator.written(key -> key.isIn(section) && !keys.isInherited(key)));
        return new PoolConfigurationException(
                "A required server cannot be reached: " + failure.getMessage(),
                places,
                "Start the server or correct its address. To start without it and keep trying, set " + requiredIn
                        + ".required to false.",
                failure);
    }

    private String sectionThatSets(String setting, String section) {
        boolean inherited = written(section, setting).isEmpty()
                && !written(keys.sharedSection(), setting).isEmpty();
        return inherited ? keys.sharedSection() : section;
    }

    private List<ConfigurationProperty> written(String section, String setting) {
        return validator.written(key -> key.isIn(section) && key.setting().equals(setting));
    }

    @Override
    public void afterSingletonsInstantiated() {
        validator.warnOfUnusedKeys(instanceSections);
    }
}
