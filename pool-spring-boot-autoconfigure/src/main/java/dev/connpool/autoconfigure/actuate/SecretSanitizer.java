package dev.connpool.autoconfigure.actuate;

import java.util.Set;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.SanitizableData;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;

/**
 * Masks our secrets by their value, so that they are also found under other names: in the variable that a placeholder
 * refers to, in an imported file, or in {@code SPRING_APPLICATION_JSON}.
 */
final class SecretSanitizer implements SanitizingFunction {

    /** A shorter secret occurs inside other values by chance, and masking those would give it away. */
    private static final int SHORTEST_SOUGHT_INSIDE = 8;

    private final Supplier<Set<String>> secrets;

    SecretSanitizer(Supplier<Set<String>> secrets) {
        this.secrets = secrets;
    }

    @Override
    public SanitizableData apply(SanitizableData data) {
        String value = String.valueOf(data.getValue()).strip();
        boolean showsSecret = secrets.get().stream()
                .anyMatch(secret ->
                        secret.length() < SHORTEST_SOUGHT_INSIDE ? value.equals(secret) : value.contains(secret));
        return showsSecret ? data.withSanitizedValue() : data;
    }
}
