package dev.connpool.redis;

import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.CommandObjects;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.UnifiedJedis;

/** Evens out what differs from Jedis 6 to Jedis 8. This module is compiled against 8, but a Boot BOM may force 6. */
final class JedisVersions {
    private static final boolean HAS_REDIS_CLIENT = UnifiedJedis.class.getResource("RedisClient.class") != null;
    private static final boolean NEGOTIATES_PROTOCOL = Arrays.stream(JedisClientConfig.class.getMethods())
            .anyMatch(method -> method.getName().equals("isAutoNegotiateProtocol"));

    /** Null in the versions that have no hooks. The others have no public way to read them. */
    private static final @Nullable Field HOOKS = Arrays.stream(CommandObject.class.getDeclaredFields())
            .filter(field -> field.getName().equals("preProcessHooks") && field.trySetAccessible())
            .findAny()
            .orElse(null);

    private JedisVersions() {}

    static boolean hasHooks(CommandObject<?> command) {
        try {
            return HOOKS != null && !((List<?>) HOOKS.get(command)).isEmpty();
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A copy of the configuration that means the same in every version. */
    @SuppressWarnings("deprecation") // The TLS settings that every version has.
    static JedisClientConfig withUniformDefaults(JedisClientConfig config) {
        DefaultJedisClientConfig.Builder copy =
                DefaultJedisClientConfig.builder().from(config);
        // A client must know the protocol when it is built, and Redis may be down then. So nothing is negotiated.
        if (NEGOTIATES_PROTOCOL) {
            copy.autoNegotiateProtocol(false);
        }
        // Before version 8, Jedis accepts a trusted certificate that was issued to any other host.
        if (config.getSslParameters() == null && config.getHostnameVerifier() == null) {
            SSLParameters verifying = new SSLParameters();
            verifying.setEndpointIdentificationAlgorithm("HTTPS");
            copy.sslParameters(verifying);
        }
        return copy.build();
    }

    /** The version's own client for one server. Told the protocol, it borrows no connection to find it out. */
    static UnifiedJedis newClient(PoolConnectionProvider provider, JedisClientConfig config) {
        RedisProtocol protocol = Objects.requireNonNullElse(config.getRedisProtocol(), RedisProtocol.RESP2);
        // The subclass is there to reach a protected constructor.
        return HAS_REDIS_CLIENT
                ? RedisClients.create(provider, config, protocol)
                : new UnifiedJedis(provider, protocol) {};
    }

    /**
     * A {@code Jedis} that is given a connection, instead of opening one, expects RESP2 whatever that speaks, and would
     * misread replies. No version has a method to tell it otherwise.
     */
    static void expectResp3(Jedis jedis) {
        try {
            Field commands = Jedis.class.getDeclaredField("commandObjects");
            Field protocol = CommandObjects.class.getDeclaredField("protocol");
            commands.setAccessible(true);
            protocol.setAccessible(true);
            protocol.set(commands.get(jedis), RedisProtocol.RESP3);
        } catch (ReflectiveOperationException | InaccessibleObjectException e) {
            throw new IllegalStateException(
                    "With this version of Jedis, getResource() needs RESP2: use client(), or leave the protocol unset",
                    e);
        }
    }

    /** A class of its own, so that it is never loaded where {@link RedisClient} is missing. */
    private static final class RedisClients {
        static UnifiedJedis create(PoolConnectionProvider provider, JedisClientConfig config, RedisProtocol protocol) {
            return RedisClient.builder()
                    .clientConfig(DefaultJedisClientConfig.builder()
                            .from(config)
                            .protocol(protocol)
                            .build())
                    .connectionProvider(provider)
                    .commandExecutor(provider)
                    .build();
        }
    }
}
