package dev.connpool.redis.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.autoconfigure.internal.PoolConfigurationException;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.ServerAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.StringUtils;

/**
 * Where Redis is and how to log in, whichever source said so.
 *
 * @param tls null for plain TCP
 */
record RedisServer(
        ServerAddress address,
        int database,
        @Nullable String username,
        @Nullable String password,
        @Nullable SslBundle tls) {

    static final int DEFAULT_PORT = 6379;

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
        try {
            return ServerAddress.parse(source, address, DEFAULT_PORT);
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
