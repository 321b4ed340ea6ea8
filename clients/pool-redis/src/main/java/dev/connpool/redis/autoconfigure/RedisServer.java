package dev.connpool.redis.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.ServerAddress;
import dev.connpool.redis.RedisPool;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.StringUtils;

/**
 * Where Redis is and how to log in, whichever source said so.
 *
 * @param address the server, or the first sentinel
 * @param tls null for plain TCP
 */
record RedisServer(
        ServerAddress address,
        int database,
        @Nullable String username,
        @Nullable String password,
        @Nullable SslBundle tls,
        @Nullable Sentinels sentinels) {

    static final int DEFAULT_PORT = 6379;
    private static final int SENTINEL_PORT = 26379;

    /** The sentinels, their name for the primary, and the login at them. */
    record Sentinels(
            String primary,
            List<ServerAddress> nodes,
            @Nullable String username,
            @Nullable String password) {

        static Sentinels of(
                String source,
                @Nullable String primary,
                List<String> nodes,
                @Nullable String username,
                @Nullable String password) {
            if (primary == null || primary.isBlank()) {
                throw new PoolConfigurationException(
                        source + " has no master.", "Give the name under which the sentinels monitor the primary.");
            }
            var addresses = parse(source, () -> ServerAddress.parseAll(source + " nodes", nodes, SENTINEL_PORT));
            return new Sentinels(primary, addresses, username, password);
        }

        @Override
        public String toString() {
            return primary + " at " + nodes;
        }
    }

    RedisServer(
            ServerAddress address,
            int database,
            @Nullable String username,
            @Nullable String password,
            @Nullable SslBundle tls) {
        this(address, database, username, password, tls, null);
    }

    RedisServer(
            Sentinels sentinels,
            int database,
            @Nullable String username,
            @Nullable String password,
            @Nullable SslBundle tls) {
        this(sentinels.nodes().get(0), database, username, password, tls, sentinels);
    }

    /** A builder that knows where Redis is. */
    RedisPool.Builder poolBuilder() {
        RedisPool.Builder builder = RedisPool.builder();
        if (sentinels == null) {
            return builder.address(address.toString());
        }
        String user = StringUtils.hasLength(sentinels.username()) ? sentinels.username() : null;
        if (user != null || StringUtils.hasLength(sentinels.password())) {
            builder.sentinelLogin(user, Objects.requireNonNullElse(sentinels.password(), ""));
        }
        return builder.sentinels(
                sentinels.primary(),
                sentinels.nodes().stream().map(String::valueOf).toList());
    }

    // Not java.net.URI, which refuses a host with an underscore, and whose errors quote the password.
    private static final Pattern URL =
            Pattern.compile("(?i)(?<scheme>rediss?)://(?:(?:(?<user>[^:]*):)?(?<password>.*)@)?"
                    + "(?<address>[^/?@]+)(?:/(?<database>\\d{1,9})?)?(?:\\?[^@]*)?");

    static ServerAddress address(String source, String host, int port) {
        String bare = host.strip();
        boolean ipv6 = bare.indexOf(':') != bare.lastIndexOf(':') && !bare.startsWith("[") && !bare.contains("/");
        return parseAddress(source, (ipv6 ? "[" + bare + "]" : bare) + ":" + port);
    }

    /** Reads a URL as Boot does: it alone decides the address, the login and the database. */
    static RedisServer ofUrl(String key, String url, @Nullable SslBundle tls) {
        Matcher parts = URL.matcher(url.strip());
        if (!parts.matches()) {
            throw malformedUrl(key);
        }
        boolean secure = parts.group("scheme").equalsIgnoreCase("rediss");
        return new RedisServer(
                parseAddress(key, parts.group("address")),
                parts.group("database") == null ? 0 : Integer.parseInt(parts.group("database")),
                decode(key, parts.group("user")),
                decode(key, parts.group("password")),
                secure && tls == null ? SslBundle.systemDefault() : tls);
    }

    private static ServerAddress parseAddress(String source, String address) {
        return parse(source, () -> ServerAddress.parse(source, address, DEFAULT_PORT));
    }

    private static <T> T parse(String source, Supplier<T> parser) {
        try {
            return parser.get();
        } catch (InvalidSettingException e) {
            throw new PoolConfigurationException(e.getMessage() + ".", "Correct " + source + ".");
        }
    }

    private static @Nullable String decode(String key, @Nullable String text) {
        try {
            return text == null ? null : StringUtils.uriDecode(text, UTF_8);
        } catch (IllegalArgumentException quotesThePassword) {
            throw malformedUrl(key);
        }
    }

    private static PoolConfigurationException malformedUrl(String key) {
        return new PoolConfigurationException(
                key + " is not the URL of one Redis server.",
                "Write redis://user:password@host:port/database, or rediss:// for TLS. Only the host is required."
                        + " Write a percent sign in a password as %25.");
    }

    @Override
    public String toString() {
        return address + "/" + database;
    }
}
