package dev.connpool.autoconfigure;

import static java.util.stream.Collectors.joining;

import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolUnavailableException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.boot.context.properties.source.ConfigurationProperty;

/** Explains why a pool cannot be created, with the file and line of each setting at fault. */
final class FailureReports {
    private final KnownKeys keys;
    private final SettingsValidator validator;

    FailureReports(KnownKeys keys, SettingsValidator validator) {
        this.keys = keys;
        this.validator = validator;
    }

    /** Runs a step of creating the pool of one section, and reports its failure in terms of the settings. */
    <T> T translating(String section, Supplier<T> work) {
        try {
            return work.get();
        } catch (InvalidSettingException e) {
            throw invalid(section, e);
        } catch (PoolUnavailableException e) {
            throw unreachable(section, e);
        }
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

    PoolConfigurationException unreachable(String section, PoolUnavailableException failure) {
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

    void refuseServers(String bean, String section) {
        List<ConfigurationProperty> servers = written(section, "servers");
        if (!servers.isEmpty()) {
            throw new PoolConfigurationException(
                    "The bean '" + bean
                            + "' is a ConnectionFactory, which has one server of its own, but it is given servers:",
                    servers,
                    "Declare the bean as a ConnectionFactoryProvider, or remove the setting.",
                    null);
        }
    }
}
