package dev.connpool.redis.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/**
 * Redis is on the class path of every test here. This keeps its auto-configurations, ours and Boot's, out of the
 * applications that name no Redis port, which would dial whatever listens on the default one.
 */
class RedisOnlyWhereStarted implements AutoConfigurationImportFilter, EnvironmentAware {
    private boolean started;

    @Override
    public void setEnvironment(Environment environment) {
        started = environment.containsProperty("spring.data.redis.port");
    }

    @Override
    public boolean[] match(String[] classes, AutoConfigurationMetadata metadata) {
        boolean[] wanted = new boolean[classes.length];
        for (int i = 0; i < classes.length; i++) {
            wanted[i] = started || classes[i] == null || !classes[i].contains(".redis.");
        }
        return wanted;
    }
}
