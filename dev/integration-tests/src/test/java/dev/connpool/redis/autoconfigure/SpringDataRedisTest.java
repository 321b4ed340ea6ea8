package dev.connpool.redis.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.autoconfigure.Pools;
import dev.connpool.redis.RedisPool;
import dev.connpool.test.RedisDaemon;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.Cursor;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.util.ClassUtils;
import redis.clients.jedis.UnifiedJedis;

/** The beans that an application gets, on the Jedis and the Spring Data that its Boot version brings. */
class SpringDataRedisTest extends WithRedis {
    @EnableAutoConfiguration
    static class Application {}

    @BeforeEach
    void start() {
        server = RedisDaemon.start();
    }

    @Test
    void aTemplateRunsCommandsTransactionsPipelinesAndScansOnOneConnection() {
        try (ConfigurableApplicationContext context = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.NONE)
                .properties("spring.data.redis.host=" + server.host(), "spring.data.redis.port=" + server.port())
                .properties("spring.data.redis.database=3", "pool.redis.max-active=1", "pool.fastdfs.enabled=false")
                .run()) {
            StringRedisTemplate template = context.getBean(StringRedisTemplate.class);
            template.opsForValue().set("a", "1");
            template.execute(session(operations -> {
                operations.watch("a");
                operations.multi();
                operations.opsForValue().increment("a");
                assertThat(operations.exec()).containsExactly(2L);
            }));
            List<Object> replies = template.executePipelined(session(operations -> {
                operations.opsForZSet().add("z", "m", 1.5);
                operations.opsForValue().get("a");
            }));
            assertThat(replies).containsExactly(true, "2");
            assertThat(template.opsForZSet().rangeWithScores("z", 0, -1))
                    .singleElement()
                    .satisfies(member -> assertThat(member.getScore()).isEqualTo(1.5));
            try (Cursor<String> keys = template.scan(ScanOptions.NONE)) {
                assertThat(keys.stream()).containsOnly("a", "z");
            }
            assertThat(context.getBean(UnifiedJedis.class).get("a")).isEqualTo("2");

            assertThat(stats(context).borrows()).isGreaterThanOrEqualTo(6);
            assertThat(stats(context).opened()).isOne();
            assertThat(stats(context).busy()).isZero();
            assertThat(context.getBean(Pools.class).get("redis")).isSameAs(context.getBean(RedisPool.class));
            assertThat(context.getBean(MeterRegistry.class).find("pool.idle").gauges())
                    .hasSize(1);
        }
    }

    @Test
    void aListenerContainerHearsMessagesAndGivesItsConnectionBack() {
        application().run(context -> {
            List<String> heard = new CopyOnWriteArrayList<>();
            RedisMessageListenerContainer container = new RedisMessageListenerContainer();
            container.setConnectionFactory(context.getBean(RedisConnectionFactory.class));
            container.addMessageListener((message, pattern) -> heard.add(message.toString()), new ChannelTopic("news"));
            container.afterPropertiesSet();
            container.start();
            StringRedisTemplate template = context.getBean(StringRedisTemplate.class);
            await().until(() -> template.convertAndSend("news", "hello") == 1);
            await().until(() -> heard.contains("hello"));
            container.destroy();
            await().until(() -> stats(context).busy() == 0);
            assertThat(template.hasKey("nothing")).isFalse();
        });
    }

    @Test
    void anOutageIsSpringsConnectionFailureAndPasses() {
        server.close();
        application().run(context -> {
            StringRedisTemplate template = context.getBean(StringRedisTemplate.class);
            assertThatThrownBy(() -> template.hasKey("a"))
                    .isInstanceOf(RedisConnectionFailureException.class)
                    .hasMessageContaining(server.address());
            server.restart();
            await().until(context.getBean(RedisPool.class)::isAvailable);
            assertThat(template.opsForValue().increment("a")).isOne();
        });
    }

    @Test
    void theClientIsInjectedByItsOwnTypeBeforeItExists() {
        String newest = "redis.clients.jedis.RedisClient";
        Class<?> type =
                ClassUtils.isPresent(newest, null) ? ClassUtils.resolveClassName(newest, null) : UnifiedJedis.class;
        application()
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                .run(context -> assertThat(context.getBean(type))
                        .isSameAs(context.getBean(RedisPool.class).client()));
    }

    @Test
    void jedisAloneNeedsNoSpringData() {
        withoutBoots()
                .withClassLoader(new FilteredClassLoader("org.springframework.data"))
                .run(context -> {
                    assertThat(context.getBean(UnifiedJedis.class).incr("a")).isOne();
                    assertThat(context).doesNotHaveBean("redisConnectionFactory");
                });
    }

    @Test
    void lettuceStaysWhereItIsAskedForOrThePoolIsOff() {
        application("spring.data.redis.client-type=lettuce")
                .run(context -> assertThat(context)
                        .hasSingleBean(RedisPool.class)
                        .hasSingleBean(LettuceConnectionFactory.class));
        application("pool.redis.enabled=false")
                .run(context -> assertThat(context)
                        .doesNotHaveBean(RedisPool.class)
                        .doesNotHaveBean(UnifiedJedis.class)
                        .hasSingleBean(LettuceConnectionFactory.class));
    }

    @Test
    void aPoolOfTheApplicationsOwnServesSpringData() {
        application()
                .withBean(
                        RedisPool.class,
                        () -> RedisPool.builder()
                                .name("own")
                                .address(server.address())
                                .build())
                .run(context -> {
                    context.getBean(StringRedisTemplate.class).hasKey("a");
                    assertThat(context.getBean(RedisPool.class).name()).isEqualTo("own");
                    assertThat(stats(context).borrows()).isOne();
                });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theKeysOfTheReplacedPoolGetOneWarning(CapturedOutput output) {
        application("spring.data.redis.jedis.pool.max-active=50", "spring.data.redis.jedis.pool.max-idle=5")
                .run(context -> assertThat(output.getAll())
                        .containsOnlyOnce("spring.data.redis.jedis.pool.* has no effect")
                        .contains("under pool.redis"));
    }

    private static SessionCallback<Object> session(Consumer<RedisOperations<String, String>> work) {
        return new SessionCallback<>() {
            @Override
            @SuppressWarnings("unchecked") // The template above has only strings.
            public <K, V> Object execute(RedisOperations<K, V> operations) {
                work.accept((RedisOperations<String, String>) operations);
                return null;
            }
        };
    }
}
