package dev.connpool.autoconfigure.internal;

import java.util.Locale;
import java.util.Set;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Evaluates {@link ConditionalOnPoolProperty}. */
final class OnPoolPropertyCondition extends SpringBootCondition {

    /** What binds to a boolean as false. */
    private static final Set<String> FALSE = Set.of("false", "off", "no", "0");

    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
        MergedAnnotation<?> condition = metadata.getAnnotations().get(ConditionalOnPoolProperty.class);
        Binder binder = Binder.get(context.getEnvironment());
        String key = PoolPrefix.of(binder).resolve(condition.getString("value"));
        String value = binder.bind(key, String.class)
                .orElseGet(() -> binder.bind(key + "[0]", String.class).orElse(null));
        if (value == null) {
            return new ConditionOutcome(condition.getBoolean("matchIfMissing"), key + " is not set");
        }
        return FALSE.contains(value.strip().toLowerCase(Locale.ROOT))
                ? ConditionOutcome.noMatch(key + " is false")
                : ConditionOutcome.match(key + " is set");
    }
}
