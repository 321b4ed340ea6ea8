package dev.connpool.jdbc.autoconfigure;

import static dev.connpool.jdbc.autoconfigure.JdbcPoolAutoConfiguration.BOOT_3;
import static dev.connpool.jdbc.autoconfigure.JdbcPoolAutoConfiguration.BOOT_4;

import dev.connpool.jdbc.PoolDataSource;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionEvaluationReport;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches unless the application has named another pool, or has told Boot to make no data source. */
final class OnPoolLeftToBootCondition extends SpringBootCondition {

    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
        return whyNot(context.getEnvironment(), Objects.requireNonNull(context.getBeanFactory()))
                .map(ConditionOutcome::noMatch)
                .orElseGet(() -> ConditionOutcome.match("no other pool is named"));
    }

    static Optional<String> whyNot(Environment environment, ConfigurableListableBeanFactory beans) {
        String type = environment.getProperty("spring.datasource.type", "").strip();
        if (!type.isEmpty() && !type.equals(PoolDataSource.class.getName())) {
            return Optional.of("spring.datasource.type is " + type);
        }
        List<String> excluded = ConditionEvaluationReport.get(beans).getExclusions();
        if (excluded.contains(BOOT_3 + "DataSourceAutoConfiguration")
                || excluded.contains(BOOT_4 + "DataSourceAutoConfiguration")) {
            return Optional.of("DataSourceAutoConfiguration is excluded");
        }
        // Without these we would log in somewhere else, or as someone else.
        return Stream.of("data-source-class-name", "data-source-j-n-d-i", "credentials-provider-class-name")
                .map(key -> "spring.datasource.hikari." + key)
                .filter(key ->
                        type.isEmpty() && !environment.getProperty(key, "").isBlank())
                .map(key -> key + " has no equivalent")
                .findFirst();
    }
}
