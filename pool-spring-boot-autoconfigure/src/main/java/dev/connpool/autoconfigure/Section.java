package dev.connpool.autoconfigure;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Bindable.BindRestriction;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;

/**
 * The settings under one prefix.
 *
 * @param properties the values
 * @param written for each key that was set, where: several places for a list or a map
 */
record Section<P extends PoolProperties>(P properties, Map<String, List<ConfigurationProperty>> written) {

    static <P extends PoolProperties> Section<P> bind(Binder binder, String prefix, P properties) {
        ConfigurationPropertyName root = ConfigurationPropertyName.of(prefix);
        Recorder recorder = new Recorder(root.getNumberOfElements());
        // The restriction keeps a variable named just POOL from being taken for the whole section.
        binder.bind(
                root,
                Bindable.ofInstance(properties).withBindRestrictions(BindRestriction.NO_DIRECT_PROPERTY),
                recorder);
        // Checked afterwards, as Boot would report a handler's exception with the value, even a secret.
        recorder.values.forEach(WrittenValue::requireUnambiguous);
        return new Section<>(properties, recorder.written);
    }

    private static final class Recorder implements BindHandler {

        private static final Set<String> OPTIONAL_LIMITS = Set.of("max-waiters", "max-uses");

        private final int keyIndex;
        private final Map<String, List<ConfigurationProperty>> written = new HashMap<>();
        private final List<WrittenValue> values = new ArrayList<>();

        Recorder(int keyIndex) {
            this.keyIndex = keyIndex;
        }

        @Override
        public Object onSuccess(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
            ConfigurationProperty property = context.getConfigurationProperty();
            if (property != null && property.getName().equals(name)) {
                String key = name.getElement(keyIndex, Form.DASHED);
                written.computeIfAbsent(key, unused -> new ArrayList<>()).add(property);
                values.add(new WrittenValue(key, property, result, defaultDuration(target)));
            }
            return result;
        }

        /** Lets a limit be written as the manual shows its default, and so lifted for one pool. */
        @Override
        public Object onFailure(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error)
                throws Exception {
            ConfigurationProperty property = context.getConfigurationProperty();
            if (property != null
                    && property.getName().equals(name)
                    && OPTIONAL_LIMITS.contains(name.getLastElement(Form.DASHED))
                    && property.getValue().toString().strip().equalsIgnoreCase("none")) {
                return Integer.MAX_VALUE;
            }
            throw error;
        }

        private static @Nullable Duration defaultDuration(Bindable<?> target) {
            return target.getValue() != null && target.getValue().get() instanceof Duration duration ? duration : null;
        }
    }
}
