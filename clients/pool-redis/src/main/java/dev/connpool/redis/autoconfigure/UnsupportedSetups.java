package dev.connpool.redis.autoconfigure;

import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import dev.connpool.autoconfigure.internal.PoolPrefix;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Stops start-up for what Boot's own Redis support would honour and the pool cannot, so that none of it is ignored. */
final class UnsupportedSetups {

    private static final List<String> BOOT_CUSTOMIZERS = List.of(
            "org.springframework.boot.autoconfigure.data.redis.JedisClientConfigurationBuilderCustomizer",
            "org.springframework.boot.autoconfigure.data.redis.LettuceClientConfigurationBuilderCustomizer",
            "org.springframework.boot.data.redis.autoconfigure.JedisClientConfigurationBuilderCustomizer",
            "org.springframework.boot.data.redis.autoconfigure.LettuceClientConfigurationBuilderCustomizer");

    private final ConfigurableListableBeanFactory beans;
    private final DataRedisSettings settings;
    private final PoolPrefix prefix;

    UnsupportedSetups(ConfigurableListableBeanFactory beans, DataRedisSettings settings, PoolPrefix prefix) {
        this.beans = beans;
        this.settings = settings;
        this.prefix = prefix;
    }

    /** For connection details, which cannot be read early enough to stand aside. */
    PoolConfigurationException severalServers(String source) {
        return new PoolConfigurationException(
                source + " describes a Redis cluster or replicas, which pool-redis does not serve.",
                keepBootsClient() + ".");
    }

    /** For when the pool takes the place of Boot's connection factory. A customizer may be what turns TLS on. */
    void checkReplacedFactory() {
        Optional<String> customizer = beanOfAny(beans, BOOT_CUSTOMIZERS);
        if (customizer.isPresent()) {
            throw new PoolConfigurationException(
                    customizer.get() + " customizes Boot's Redis connection factory, which pool-redis replaces.",
                    keepBootsClient() + ", or move the change to a " + JedisClientConfigCustomizer.class.getName()
                            + " bean.");
        }
        settings.replacedPoolSection()
                .ifPresent(section -> LogFactory.getLog(RedisPoolAutoConfiguration.class)
                        .warn(("%s.* has no effect, since Redis is on ConnPool. Set max-active, min-idle and max-wait"
                                        + " under %s; idle-timeout there replaces max-idle and the eviction runs.")
                                .formatted(section, prefix.resolve(RedisPoolProperties.PREFIX))));
    }

    private String keepBootsClient() {
        return "Set " + prefix.resolve(RedisPoolProperties.ENABLED) + " to false to keep Boot's own Redis support";
    }

    static Optional<String> beanOfAny(ConfigurableListableBeanFactory beans, List<String> types) {
        ClassLoader loader = beans.getBeanClassLoader();
        return types.stream()
                .filter(type -> ClassUtils.isPresent(type, loader))
                .flatMap(type ->
                        Stream.of(beans.getBeanNamesForType(ClassUtils.resolveClassName(type, loader), true, false)))
                .map(name -> "The bean '" + name + "'")
                .findFirst();
    }
}
