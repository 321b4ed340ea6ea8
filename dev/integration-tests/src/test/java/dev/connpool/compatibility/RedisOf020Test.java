package dev.connpool.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.autoconfigure.Pools;
import dev.connpool.core.PoolSettings;
import dev.connpool.redis.RedisPool;
import dev.connpool.redis.autoconfigure.JedisClientConfigCustomizer;
import dev.connpool.redis.autoconfigure.RedisPoolBuilderCustomizer;
import dev.connpool.redis.spring.RedisConnectionFactories;
import dev.connpool.test.RedisDaemon;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.core.StringRedisTemplate;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.UnifiedJedis;

/** The Redis page. */
@Tag("servers")
class RedisOf020Test {
    private static RedisDaemon server;

    @BeforeAll
    static void start() {
        assumeTrue(RedisDaemon.isInstalled() || "true".equals(System.getenv("CI")), "redis-server is not on the PATH");
        server = RedisDaemon.start();
    }

    @AfterAll
    static void stop() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void withoutBoot() {
        JedisClientConfig config =
                DefaultJedisClientConfig.builder().database(2).build();
        PoolSettings settings = PoolSettings.builder().maxActive(16).build();
        try (RedisPool redis = RedisPool.builder()
                .address(server.address())
                .clientConfig(config)
                .pool(settings)
                .build()) {
            redis.client().set("greeting", "hello");
            try (Jedis jedis = redis.getResource()) {
                jedis.append("greeting", ", world");
            }

            var factory = RedisConnectionFactories.on(redis);
            factory.afterPropertiesSet();
            assertThat(new StringRedisTemplate(factory).opsForValue().get("greeting"))
                    .isEqualTo("hello, world");
            factory.destroy();
            try (var connection = redis.provider().getConnection()) {
                assertThat(connection.ping()).isTrue();
            }
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Application {
        @Bean
        JedisClientConfigCustomizer clientName() {
            return config -> config.clientName("shop");
        }

        @Bean
        RedisPoolBuilderCustomizer poolName() {
            return builder -> builder.name("cache");
        }
    }

    @Test
    void withBoot() {
        new ApplicationContextRunner()
                .withUserConfiguration(Application.class)
                .withPropertyValues(
                        "spring.data.redis.host=" + server.host(),
                        "spring.data.redis.port=" + server.port(),
                        "pool.redis.enabled=true",
                        "pool.redis.max-active=32")
                .run(context -> {
                    context.getBean(StringRedisTemplate.class).opsForValue().set("visits", "7");

                    assertThat(context.getBean(UnifiedJedis.class).get("visits"))
                            .isEqualTo("7");
                    assertThat(context.getBean(Pools.class)
                                    .get("cache")
                                    .settings()
                                    .maxActive())
                            .isEqualTo(32);
                    try (Jedis jedis = context.getBean(RedisPool.class).getResource()) {
                        assertThat(jedis.clientGetname()).isEqualTo("shop");
                    }
                });
    }
}
