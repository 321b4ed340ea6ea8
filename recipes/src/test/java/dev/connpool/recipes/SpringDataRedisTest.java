package dev.connpool.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.ConnectionPool;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.Cursor;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;

class SpringDataRedisTest extends WithRedis {
    @EnableAutoConfiguration
    @Import(SpringDataRedisConfiguration.class)
    static class Application {}

    @Test
    void aTemplateRunsCommandsTransactionsPipelinesAndScansOnThePool() {
        try (ConfigurableApplicationContext context =
                SpringApplication.run(Application.class, "--redis.address=" + redis.address(), "--pool.max-active=1")) {
            StringRedisTemplate template = new StringRedisTemplate(context.getBean(RedisConnectionFactory.class));
            template.opsForValue().set("a", "1");
            template.execute(session(operations -> {
                operations.watch("a");
                operations.multi();
                operations.opsForValue().increment("a");
                assertThat(operations.exec()).containsExactly(2L);
            }));
            List<Object> replies = template.executePipelined(session(operations -> {
                operations.opsForHash().put("h", "f", "v");
                operations.opsForValue().get("a");
            }));
            assertThat(replies).containsExactly(true, "2");
            try (Cursor<String> keys = template.scan(ScanOptions.NONE)) {
                assertThat(keys.stream()).containsOnly("a", "h");
            }

            ConnectionPool<?> pool = context.getBean(ConnectionPool.class);
            assertThat(pool.stats().borrows()).isGreaterThanOrEqualTo(4);
            assertThat(pool.stats().opened()).isOne();
            assertThat(pool.stats().busy()).isZero();
        }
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
