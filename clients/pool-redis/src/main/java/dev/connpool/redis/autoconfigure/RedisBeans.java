package dev.connpool.redis.autoconfigure;

import dev.connpool.autoconfigure.PoolSettingsBinder;
import dev.connpool.autoconfigure.internal.PoolPrefix;
import dev.connpool.redis.RedisPool;
import dev.connpool.redis.spring.RedisConnectionFactories;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ClassUtils;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.UnifiedJedis;

/** The beans, in classes that {@link RedisPoolAutoConfiguration} imports in order: the later ones need the pool. */
final class RedisBeans {

    private RedisBeans() {}

    @Configuration(proxyBeanMethods = false)
    static final class Pool {

        @Bean
        DataRedisSettings poolRedisSettings(Environment environment, ObjectProvider<SslBundles> sslBundles) {
            return new DataRedisSettings(environment, sslBundles);
        }

        @Bean
        UnsupportedSetups poolRedisUnsupportedSetups(
                ConfigurableListableBeanFactory beans, DataRedisSettings settings, Environment environment) {
            return new UnsupportedSetups(beans, settings, PoolPrefix.of(environment));
        }

        @Bean
        BlockingCallsShutdown poolRedisBlockingCallsShutdown(ConfigurableListableBeanFactory beans) {
            return new BlockingCallsShutdown(beans);
        }

        @Bean
        @ConditionalOnMissingBean
        RedisPool connPoolRedis(
                RedisPoolProperties properties,
                PoolSettingsBinder binder,
                DataRedisSettings settings,
                ObjectProvider<RedisServerSources.Source> sources,
                ObjectProvider<JedisClientConfigCustomizer> configCustomizers,
                ObjectProvider<RedisPoolBuilderCustomizer> builderCustomizers) {
            RedisServer server =
                    sources.orderedStream().findFirst().orElse(settings::server).get();
            DefaultJedisClientConfig.Builder config = settings.clientConfig(server);
            configCustomizers.orderedStream().forEach(customizer -> customizer.customize(config));
            return binder.create(properties, poolSettings -> {
                RedisPool.Builder builder = server.poolBuilder()
                        .autoPipelining(properties.isAutoPipelining())
                        .maxBlocking(properties.getMaxBlocking())
                        .clientConfig(config.build())
                        .pool(poolSettings);
                builderCustomizers.orderedStream().forEach(customizer -> customizer.customize(builder));
                return builder.build();
            });
        }
    }

    @ConditionalOnSingleCandidate(RedisPool.class)
    @ConditionalOnMissingBean(UnifiedJedis.class)
    @Configuration(proxyBeanMethods = false)
    static final class JedisClient {
        private static final String BEAN_NAME = "connPoolJedis";
        private static final String REDIS_CLIENT = "redis.clients.jedis.RedisClient";

        @Bean(BEAN_NAME)
        UnifiedJedis connPoolJedis(RedisPool pool) {
            return pool.client();
        }

        /** Lets the client be injected as a {@code RedisClient}, a class that the Jedis of Boot 3 lacks. */
        @Bean
        @ConditionalOnClass(name = REDIS_CLIENT)
        static BeanFactoryPostProcessor poolRedisClientType() {
            return beans -> {
                if (beans.getBeanDefinition(BEAN_NAME) instanceof RootBeanDefinition client) {
                    client.setTargetType(ClassUtils.resolveClassName(REDIS_CLIENT, beans.getBeanClassLoader()));
                }
            };
        }
    }

    @ConditionalOnClass(name = "org.springframework.data.redis.connection.RedisConnectionFactory")
    @Conditional(RedisConditions.JedisChosen.class)
    @Configuration(proxyBeanMethods = false)
    static final class SpringDataRedis {

        @Bean
        @ConditionalOnSingleCandidate(RedisPool.class)
        @ConditionalOnMissingBean(RedisConnectionFactory.class)
        JedisConnectionFactory redisConnectionFactory(RedisPool pool, UnsupportedSetups unsupported) {
            unsupported.checkReplacedFactory();
            return RedisConnectionFactories.on(pool);
        }
    }
}
