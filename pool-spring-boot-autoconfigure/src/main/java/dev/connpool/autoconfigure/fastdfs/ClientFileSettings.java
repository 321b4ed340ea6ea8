package dev.connpool.autoconfigure.fastdfs;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.origin.Origin;
import org.springframework.boot.origin.OriginTrackedValue;

/**
 * Translates the settings of fastdfs-client-java and of the C client into those under {@code pool.fastdfs}. A malformed
 * value is passed on with its origin, so that binding reports its file and line.
 */
final class ClientFileSettings {

    private static final Set<String> TRUE = Set.of("true", "yes", "on", "1");

    private final Map<String, Object> translated = new LinkedHashMap<>();
    private int trackers;
    private boolean tokensOff;

    void add(String key, String written, @Nullable Origin origin) {
        String value = written.strip();
        if (value.isEmpty()) {
            return;
        }
        switch (key.replace('-', '_')) {
            case "tracker_server", "tracker_servers" -> put("trackers[" + trackers++ + "]", withPorts(value), origin);
            case "connect_timeout", "connect_timeout_in_seconds" -> putTimeout("connect-timeout", value, origin);
            case "network_timeout", "network_timeout_in_seconds" -> putTimeout("network-timeout", value, origin);
            case "charset" -> put("charset", value, origin);
            case "http.secret_key", "http_secret_key" -> put("secret-key", value, origin);
            case "http.anti_steal_token", "http_anti_steal_token" ->
                tokensOff = !TRUE.contains(value.toLowerCase(Locale.ROOT)) && !value.startsWith("${");
            case "connection_pool.max_count_per_entry" -> putIfPositive("max-active", value, origin);
            case "connection_pool.max_idle_time", "connection_pool_max_idle_time" ->
                putIfPositive("idle-timeout", withUnit(value, "s"), origin);
            case "connection_pool.max_wait_time_in_ms" -> putIfPositive("max-wait", withUnit(value, "ms"), origin);
            default -> {}
        }
    }

    /** Our settings, by their keys without a prefix. */
    Map<String, Object> translated() {
        if (tokensOff) {
            translated.remove("secret-key");
        }
        return translated;
    }

    /** For the library zero is no timeout, for which ours has its longest. */
    private void putTimeout(String key, String value, @Nullable Origin origin) {
        putIfPositive(key, value.equals("0") ? "1d" : withUnit(value, "s"), origin);
    }

    /** Zero and below ask the library for its default or for no limit. Our default takes their place. */
    private void putIfPositive(String key, String value, @Nullable Origin origin) {
        if (!value.matches("(0+|-\\d+)(m?s)?")) {
            put(key, value, origin);
        }
    }

    /** As in the library, the first of two lines with one key counts. */
    private void put(String key, String value, @Nullable Origin origin) {
        translated.putIfAbsent(key, OriginTrackedValue.of(value, origin));
    }

    private static String withUnit(String value, String unit) {
        return value.matches("[-+]?\\d+|\\$\\{.*}") ? value + unit : value;
    }

    /** The C client writes a tracker with two addresses as {@code 10.0.0.1,172.16.0.1:22122}. */
    private static String withPorts(String value) {
        return value.replaceFirst("^([\\w.-]+)\\s*,\\s*([\\w.-]+)(:\\d+)$", "$1$3,$2$3");
    }
}
