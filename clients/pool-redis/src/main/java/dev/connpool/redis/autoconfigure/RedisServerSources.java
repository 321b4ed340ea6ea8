package dev.connpool.redis.autoconfigure;

import dev.connpool.redis.autoconfigure.RedisServer.Sentinels;
import java.util.function.Supplier;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/**
 * The beans that take the place of the address and login under {@code spring.data.redis}, in Boot's order of precedence.
 * Testcontainers and Docker Compose provide connection details. Boot's own, made from the settings, are defined later.
 */
final class RedisServerSources {

    /** Asked only if the pool is created, so that an application with a pool of its own is refused nothing. */
    interface Source extends Supplier<RedisServer> {}

    private RedisServerSources() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.data.redis.connection.RedisStandaloneConfiguration")
    static final class SpringData {

        @Bean
        @Order(-1)
        @ConditionalOnBean(RedisSentinelConfiguration.class)
        Source poolRedisSentinelSource(RedisSentinelConfiguration server, DataRedisSettings settings) {
            return () -> new RedisServer(
                    Sentinels.of(
                            "The RedisSentinelConfiguration bean",
                            server.getMaster() == null
                                    ? null
                                    : server.getMaster().getName(),
                            server.getSentinels().stream()
                                    .map(RedisNode::asString)
                                    .toList(),
                            server.getSentinelUsername(),
                            server.getSentinelPassword().map(String::new).orElse(null)),
                    server.getDatabase(),
                    server.getUsername(),
                    server.getPassword().map(String::new).orElse(null),
                    settings.tls());
        }

        @Bean
        @Order(0)
        @ConditionalOnBean(RedisStandaloneConfiguration.class)
        Source poolRedisStandaloneSource(RedisStandaloneConfiguration server, DataRedisSettings settings) {
            if (settings.hasSentinels()) {
                return settings::server;
            }
            return () -> new RedisServer(
                    RedisServer.address(
                            "the RedisStandaloneConfiguration bean", server.getHostName(), server.getPort()),
                    server.getDatabase(),
                    server.getUsername(),
                    server.getPassword().map(String::new).orElse(null),
                    settings.tls());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails")
    static final class Boot3 {
        private static final String NAME = "The RedisConnectionDetails bean";

        @Bean
        @Order(1)
        @ConditionalOnBean(RedisConnectionDetails.class)
        Source poolRedisBoot3Source(RedisConnectionDetails details, UnsupportedSetups unsupported) {
            return () -> {
                var group = details.getSentinel();
                if (group != null) {
                    var nodes = group.getNodes().stream()
                            .map(node -> RedisServer.address(NAME, node.host(), node.port())
                                    .toString())
                            .toList();
                    return new RedisServer(
                            Sentinels.of(NAME, group.getMaster(), nodes, group.getUsername(), group.getPassword()),
                            group.getDatabase(),
                            details.getUsername(),
                            details.getPassword(),
                            group.getSslBundle());
                }
                var server = details.getStandalone();
                if (server == null || details.getCluster() != null) {
                    throw unsupported.severalServers(NAME);
                }
                return new RedisServer(
                        RedisServer.address(NAME, server.getHost(), server.getPort()),
                        server.getDatabase(),
                        details.getUsername(),
                        details.getPassword(),
                        server.getSslBundle());
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails")
    static final class Boot4 {
        private static final String NAME = "The DataRedisConnectionDetails bean";

        @Bean
        @Order(1)
        @ConditionalOnBean(DataRedisConnectionDetails.class)
        Source poolRedisBoot4Source(DataRedisConnectionDetails details, UnsupportedSetups unsupported) {
            return () -> {
                var group = details.getSentinel();
                if (group != null) {
                    var nodes = group.getNodes().stream()
                            .map(node -> RedisServer.address(NAME, node.host(), node.port())
                                    .toString())
                            .toList();
                    return new RedisServer(
                            Sentinels.of(NAME, group.getMaster(), nodes, group.getUsername(), group.getPassword()),
                            group.getDatabase(),
                            details.getUsername(),
                            details.getPassword(),
                            details.getSslBundle());
                }
                var server = details.getStandalone();
                if (server == null || details.getCluster() != null || details.getMasterReplica() != null) {
                    throw unsupported.severalServers(NAME);
                }
                return new RedisServer(
                        RedisServer.address(NAME, server.getHost(), server.getPort()),
                        server.getDatabase(),
                        details.getUsername(),
                        details.getPassword(),
                        details.getSslBundle());
            };
        }
    }
}
