package dev.connpool.jdbc.autoconfigure;

import static dev.connpool.jdbc.autoconfigure.JdbcPoolAutoConfiguration.BOOT_3;
import static dev.connpool.jdbc.autoconfigure.JdbcPoolAutoConfiguration.BOOT_4;

import dev.connpool.jdbc.PoolDataSource;
import java.util.List;
import java.util.Objects;
import org.springframework.boot.autoconfigure.condition.ConditionEvaluationReport;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches unless the application has named another pool, or has told Boot to make no data source. */
final class OnPoolLeftToBootCondition extends SpringBootCondition {

    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
        String type = context.getEnvironment()
                .getProperty("spring.datasource.type", "")
                .strip();
        if (!type.isEmpty() && !type.equals(PoolDataSource.class.getName())) {
            return ConditionOutcome.noMatch("spring.datasource.type is " + type);
        }
        List<String> excluded = ConditionEvaluationReport.get(Objects.requireNonNull(context.getBeanFactory()))
                .getExclusions();
        return excluded.contains(BOOT_3 + "DataSourceAutoConfiguration")
                        || excluded.contains(BOOT_4 + "DataSourceAutoConfiguration")
                ? ConditionOutcome.noMatch("DataSourceAutoConfiguration is excluded")
                : ConditionOutcome.match("no other pool is named");
    }
}
