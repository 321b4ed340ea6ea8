package dev.connpool.application;

import org.springframework.beans.BeanUtils;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.util.ClassUtils;

public final class StartupFailures {
    private StartupFailures() {}

    /** What Boot would print for the failure. */
    public static FailureAnalysis report(Throwable failure) {
        Class<?> analyzer = ClassUtils.resolveClassName(
                "dev.connpool.autoconfigure.internal.PoolConfigurationFailureAnalyzer", null);
        return BeanUtils.instantiateClass(analyzer, FailureAnalyzer.class).analyze(failure);
    }
}
