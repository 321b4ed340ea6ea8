package dev.connpool.redis.autoconfigure;

import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.StringUtils;
import redis.clients.jedis.DefaultJedisClientConfig;

/**
 * Reads {@code spring.data.redis.*}. Boot's own class for these keys has another name in Boot 4, and is missing there
 * unless the application has Spring Data.
 */
final class DataRedisSettings {

    static final String PREFIX = "spring.data.redis.";

    private final Binder binder;
    private final ObjectProvider<SslBundles> sslBundles;

    DataRedisSettings(Environment environment, ObjectProvider<SslBundles> sslBundles) {
        this.binder = Binder.get(environment);
        this.sslBundles = sslBundles;
    }

    /** The first key, if any, that describes a cluster or replicas. */
    static Optional<String> clusterKey(Environment environment) {
        return Stream.of("cluster.nodes", "masterreplica.nodes")
                .filter(key -> !list(Binder.get(environment), key).isEmpty())
                .map(key -> PREFIX + key)
                .findFirst();
    }

    /** Boot pools Lettuce's connections whenever commons-pool2 is present, and it is Jedis that has brought that. */
    static void keepLettuceUnpooled(ConfigurableEnvironment environment) {
        if (!hasSection(Binder.get(environment), PREFIX + "lettuce.pool")) {
            environment
                    .getPropertySources()
                    .addLast(new MapPropertySource("pool-redis", Map.of(PREFIX + "lettuce.pool.enabled", false)));
        }
    }

    /** The first section, if any, that tunes a pool which ours replaces. */
    Optional<String> replacedPoolSection() {
        return Stream.of("jedis.pool", "lettuce.pool")
                .map(section -> PREFIX + section)
                .filter(section -> hasSection(binder, section))
                .findFirst();
    }

    /** Whether it has a key that asks for a pool or tunes one. */
    private static boolean hasSection(Binder binder, String section) {
        return !binder.bind(section, Bindable.mapOf(String.class, String.class))
                        .orElse(Map.of())
                        .isEmpty()
                && binder.bind(section + ".enabled", Boolean.class).orElse(true);
    }

    boolean hasSentinels() {
        return text("sentinel.master").isPresent()
                || !list(binder, "sentinel.nodes").isEmpty();
    }

    /** As in Boot, sentinels take the place of the address and of nothing else. */
    RedisServer server() {
        RedisServer server = standalone();
        if (!hasSentinels()) {
            return server;
        }
        var sentinels = RedisServer.Sentinels.of(
                PREFIX + "sentinel",
                text("sentinel.master").orElse(null),
                list(binder, "sentinel.nodes"),
                text("sentinel.username").orElse(null),
                get("sentinel.password", String.class).orElse(null));
        return new RedisServer(sentinels, server.database(), server.username(), server.password(), server.tls());
    }

    private RedisServer standalone() {
        Optional<String> url = text("url");
        if (url.isPresent()) {
            return RedisServer.ofUrl(PREFIX + "url", url.get(), tls());
        }
        int database = get("database", Integer.class).orElse(0);
        if (database < 0) {
            throw outOfRange("database", "0 or more");
        }
        return new RedisServer(
                RedisServer.address(
                        PREFIX + "host and port",
                        get("host", String.class).orElse("localhost"),
                        get("port", Integer.class).orElse(RedisServer.DEFAULT_PORT)),
                database,
                text("username").orElse(null),
                get("password", String.class).orElse(null),
                tls());
    }

    @Nullable
    SslBundle tls() {
        Optional<String> bundle = text("ssl.bundle");
        if (!get("ssl.enabled", Boolean.class).orElse(bundle.isPresent())) {
            return null;
        }
        return bundle.map(name -> sslBundles.getObject().getBundle(name)).orElseGet(SslBundle::systemDefault);
    }

    /** Jedis's configuration for the server, with the timeouts and the client name of these settings. */
    @SuppressWarnings("deprecation") // The TLS settings that every version of Jedis has.
    DefaultJedisClientConfig.Builder clientConfig(RedisServer server) {
        DefaultJedisClientConfig.Builder config =
                DefaultJedisClientConfig.builder().database(server.database());
        if (StringUtils.hasLength(server.username())) {
            // Jedis logs in only if it has a password, and would leave a user without one on the default account.
            config.user(server.username()).password("");
        }
        if (StringUtils.hasLength(server.password())) {
            config.password(server.password());
        }
        text("client-name").ifPresent(config::clientName);
        millis("timeout").ifPresent(config::socketTimeoutMillis);
        millis("connect-timeout").ifPresent(config::connectionTimeoutMillis);
        SslBundle tls = server.tls();
        if (tls != null) {
            SSLParameters parameters = new SSLParameters(
                    tls.getOptions().getCiphers(), tls.getOptions().getEnabledProtocols());
            if (get("ssl.verify-hostname", Boolean.class).orElse(true)) {
                parameters.setEndpointIdentificationAlgorithm("HTTPS");
            }
            config.ssl(true)
                    .sslSocketFactory(tls.createSslContext().getSocketFactory())
                    .sslParameters(parameters);
        }
        return config;
    }

    private Optional<Integer> millis(String key) {
        return get(key, Duration.class).map(timeout -> {
            // A socket reads 0 as no limit, so less than a millisecond must not be rounded down to it.
            if (!timeout.isZero() && (timeout.toMillis() < 1 || timeout.toMillis() > Integer.MAX_VALUE)) {
                throw outOfRange(key, "from 1ms to 24d, or 0 for no limit");
            }
            return (int) timeout.toMillis();
        });
    }

    private static PoolConfigurationException outOfRange(String key, String range) {
        return new PoolConfigurationException(
                "Invalid " + PREFIX + key + ": it must be " + range + ".", "Change " + PREFIX + key + ".");
    }

    private static List<String> list(Binder binder, String key) {
        return binder.bind(PREFIX + key, Bindable.listOf(String.class)).orElse(List.of()).stream()
                .filter(StringUtils::hasText)
                .toList();
    }

    private Optional<String> text(String key) {
        return get(key, String.class).map(String::strip).filter(StringUtils::hasLength);
    }

    private <T> Optional<T> get(String key, Class<T> type) {
        return Optional.ofNullable(binder.bind(PREFIX + key, type).orElse(null));
    }
}
