package dev.connpool.redis.autoconfigure;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.autoconfigure.PoolAutoConfiguration;
import dev.connpool.core.PoolStats;
import dev.connpool.redis.RedisPool;
import dev.connpool.test.RedisDaemon;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** For tests that start a real Redis. Without one on the PATH they are skipped, but fail in CI. */
@Tag("servers")
abstract class WithRedis {
    static final boolean BOOT_3 = SpringBootVersion.getVersion().startsWith("3.");

    RedisDaemon server;

    @BeforeEach
    void requireRedis() {
        assumeTrue(RedisDaemon.isInstalled() || "true".equals(System.getenv("CI")), "redis-server is not on the PATH");
    }

    @AfterEach
    void stopRedis() {
        if (server != null) {
            server.close();
        }
    }

    /** Our auto-configuration beside Boot's, with Lettuce on the class path, as Boot's Redis starter brings it. */
    ApplicationContextRunner application(String... settings) {
        return withNoClientType("spring.data.redis.client-type=jedis").withPropertyValues(settings);
    }

    ApplicationContextRunner withNoClientType(String... settings) {
        Class<?> boots = bootClass("RedisAutoConfiguration", "DataRedisAutoConfiguration");
        return withoutBoots(settings).withConfiguration(AutoConfigurations.of(boots));
    }

    ApplicationContextRunner withoutBoots(String... settings) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        PoolAutoConfiguration.class, RedisPoolAutoConfiguration.class, SslAutoConfiguration.class))
                .withPropertyValues(
                        "spring.data.redis.host=" + server.host(), "spring.data.redis.port=" + server.port())
                .withPropertyValues(settings);
    }

    static Class<?> bootClass(String inBoot3, String inBoot4) {
        return ClassUtils.resolveClassName(
                BOOT_3
                        ? "org.springframework.boot.autoconfigure.data.redis." + inBoot3
                        : "org.springframework.boot.data.redis.autoconfigure." + inBoot4,
                null);
    }

    static PoolStats stats(ApplicationContext context) {
        return context.getBean(RedisPool.class).pools().get(0).stats();
    }
}
