package dev.connpool.redis.autoconfigure;

import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.env.Environment;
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

    /** The first key, if any, that describes more than one server. */
    Optional<String> severalServersKey() {
        Stream<String> lists = Stream.of("sentinel.master", "sentinel.nodes", "cluster.nodes", "masterreplica.nodes")
                .filter(key ->
                        get(key, String[].class).stream().flatMap(Stream::of).anyMatch(StringUtils::hasText));
        Stream<String> url = text("url").filter(it -> it.contains("-sentinel://")).map(it -> "url").stream();
        return Stream.concat(lists, url).map(key -> PREFIX + key).findFirst();
    }

    /** The first section, if any, that tunes a pool which ours replaces. */
    Optional<String> replacedPoolSection() {
        return Stream.of("jedis.pool", "lettuce.pool")
                .map(section -> PREFIX + section)
                .filter(section -> binder.bind(section, Bindable.mapOf(String.class, String.class))
                        .isBound())
                .findFirst();
    }

    RedisServer server() {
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

    private Optional<String> text(String key) {
        return get(key, String.class).map(String::strip).filter(StringUtils::hasLength);
    }

    private <T> Optional<T> get(String key, Class<T> type) {
        return Optional.ofNullable(binder.bind(PREFIX + key, type).orElse(null));
    }
}
