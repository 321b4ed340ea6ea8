package dev.connpool.recipes;

import dev.connpool.core.ConnectionPool;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.RedisProtocol;

/** Spring Data Redis on the pool that the starter makes for the factory bean. */
@Configuration(proxyBeanMethods = false)
public class SpringDataRedisConfiguration {
    @Bean
    RedisConnections redis(@Value("${redis.address}") String address) {
        var config =
                DefaultJedisClientConfig.builder().protocol(RedisProtocol.RESP3).build();
        return new RedisConnections(HostAndPort.from(address), config);
    }

    @Bean
    JedisConnectionFactory redisConnectionFactory(ConnectionPool<TrackedConnection> pool) {
        JedisClientConfiguration client = JedisClientConfiguration.builder()
                .protocol(RedisProtocol.RESP3)
                .customizeClient(builder -> builder.connectionProvider(new RedisProvider(pool)))
                .build();
        HostAndPort address = HostAndPort.from(pool.server());
        return new JedisConnectionFactory(
                new RedisStandaloneConfiguration(address.getHost(), address.getPort()), client);
    }
}
