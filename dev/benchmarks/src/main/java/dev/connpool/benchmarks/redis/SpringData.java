package dev.connpool.benchmarks.redis;

import static dev.connpool.benchmarks.redis.Workload.LARGE;
import static dev.connpool.benchmarks.redis.Workload.SMALL;
import static dev.connpool.benchmarks.redis.Workload.race;

import dev.connpool.core.ServerAddress;
import dev.connpool.redis.RedisPool;
import dev.connpool.redis.spring.RedisConnectionFactories;
import dev.connpool.test.FaultProxy;
import dev.connpool.test.RedisDaemon;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.ValueOperations;
import org.springframework.data.redis.serializer.RedisSerializer;
import redis.clients.jedis.Jedis;

/** {@code StringRedisTemplate} and hits of {@code @Cacheable}, with Spring Data's defaults, on the pool and on Lettuce. */
final class SpringData {
    private record Beans(ValueOperations<String, String> template, Catalog catalog) {}

    static class Catalog {
        @Cacheable("catalog")
        public String find(String key) {
            throw new IllegalStateException("The cache has missed " + key);
        }
    }

    @EnableCaching
    static class Application {
        @Bean
        CacheManager cacheManager(RedisConnectionFactory factory) {
            return RedisCacheManager.create(factory);
        }
    }

    private SpringData() {}

    public static void main(String[] arguments) throws Exception {
        System.out.println(
                "Spring Data Redis " + StringRedisTemplate.class.getPackage().getImplementationVersion());
        try (RedisDaemon redis = RedisDaemon.start();
                FaultProxy distant = FaultProxy.to(redis.host(), redis.port());
                Jedis loader = new Jedis(redis.host(), redis.port())) {
            for (Workload workload : List.of(SMALL, LARGE)) {
                workload.load(loader::set);
                workload.load((key, value) -> loader.set(
                        RedisSerializer.string().serialize("catalog::" + key),
                        RedisSerializer.java().serialize(value)));
            }
            races("loopback", new ServerAddress(redis.host(), redis.port()));
            distant.setRoundTrip(Duration.ofMillis(1));
            races("1 ms", ServerAddress.parse("proxy", distant.address(), 0));
        }
    }

    private static void races(String network, ServerAddress address) throws Exception {
        try (RedisPool pool = Workload.pool(address.toString()).build();
                var ours = start(() -> RedisConnectionFactories.on(pool));
                var lettuce = start(() -> new LettuceConnectionFactory(address.host(), address.port()))) {
            Map<String, Beans> rivals = new LinkedHashMap<>();
            rivals.put("ConnPool", beans(ours));
            rivals.put("Lettuce", beans(lettuce));
            if (network.equals("loopback")) {
                Workload.warmUp(rivals, beans -> SMALL.reading(beans.template::get));
                Workload.warmUp(rivals, beans -> SMALL.reading(beans.catalog::find));
            }
            for (int threads : List.of(1, 200)) {
                race("template get 100 B, " + network, threads, rivals, beans -> SMALL.reading(beans.template::get));
            }
            race("template set 100 B, " + network, 200, rivals, beans -> SMALL.writing(beans.template::set));
            race("@Cacheable 100 B, " + network, 200, rivals, beans -> SMALL.reading(beans.catalog::find));
            race("template get 64 KiB, " + network, 50, rivals, beans -> LARGE.reading(beans.template::get));
            race("template set 64 KiB, " + network, 50, rivals, beans -> LARGE.writing(beans.template::set));
            race("@Cacheable 64 KiB, " + network, 50, rivals, beans -> LARGE.reading(beans.catalog::find));
        }
    }

    private static AnnotationConfigApplicationContext start(Supplier<RedisConnectionFactory> factory) {
        var context = new AnnotationConfigApplicationContext();
        context.registerBean(RedisConnectionFactory.class, factory);
        context.register(Application.class, Catalog.class);
        context.refresh();
        return context;
    }

    private static Beans beans(AnnotationConfigApplicationContext context) {
        var template = new StringRedisTemplate(context.getBean(RedisConnectionFactory.class));
        return new Beans(template.opsForValue(), context.getBean(Catalog.class));
    }
}
