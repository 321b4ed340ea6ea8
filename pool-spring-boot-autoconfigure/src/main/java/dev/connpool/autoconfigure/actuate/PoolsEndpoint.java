package dev.connpool.autoconfigure.actuate;

import dev.connpool.autoconfigure.Pools;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.lang.Nullable;

/**
 * {@code /actuator/pools}. It is read-only unless the application grants it more access.
 */
@WebEndpoint(id = PoolsEndpoint.ID, defaultAccess = Access.READ_ONLY)
public class PoolsEndpoint {

    static final String ID = "pools";

    private static final Pattern WAIT = Pattern.compile("0|\\d{1,9}(ms|s|m|h)|PT\\d{1,9}(\\.\\d{1,9})?S");
    private static final Log LOG = LogFactory.getLog(PoolsEndpoint.class);

    private final Pools pools;

    PoolsEndpoint(Pools pools) {
        this.pools = pools;
    }

    /** Describes every pool. */
    @ReadOperation
    public Map<String, Object> pools() {
        Map<String, Object> reports = new LinkedHashMap<>();
        pools.all().forEach((name, owner) -> reports.put(name, PoolReports.full(name, owner)));
        return Map.of("pools", reports);
    }

    /** Describes one pool. */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> pool(@Selector String name) {
        return describeAfter(name, owner -> {});
    }

    /** Changes a pool's {@code max-active}, its {@code max-wait} or both, until the next restart. */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> resize(
            @Selector String name, @Nullable String maxActive, @Nullable String maxWait) {
        if (maxActive == null && maxWait == null) {
            return badRequest("Give maxActive, maxWait or both");
        }
        // Parsed here because Actuator answers a failed conversion with a bare 500.
        try {
            return describeAfter(name, owner -> {
                PoolSettings settings = owner.settings();
                if (maxActive != null) {
                    settings = settings.withMaxActive(parseSize(maxActive.strip()));
                }
                if (maxWait != null) {
                    settings = settings.toBuilder()
                            .maxWait(parseWait(maxWait.strip()))
                            .build();
                }
                owner.reconfigure(settings);
                LOG.info("Pool '%s' now has max-active %d and max-wait %s"
                        .formatted(name, settings.maxActive(), settings.maxWait()));
            });
        } catch (InvalidSettingException e) {
            return badRequest(String.valueOf(e.getMessage()));
        }
    }

    private static int parseSize(String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException e) {
            throw new InvalidSettingException("maxActive must be a whole number");
        }
    }

    /** A bare number is refused, since it could be meant as seconds. */
    private static Duration parseWait(String text) {
        if (!WAIT.matcher(text).matches()) {
            throw new InvalidSettingException("maxWait must be a time with its unit, such as 5s or 500ms");
        }
        return DurationStyle.detectAndParse(text);
    }

    /** Closes a pool's idle connections, and its lent ones as they return. */
    @DeleteOperation
    public WebEndpointResponse<Map<String, Object>> evict(@Selector String name) {
        return describeAfter(name, owner -> {
            owner.evictAll();
            LOG.info("Evicted the connections of pool '" + name + "'");
        });
    }

    private WebEndpointResponse<Map<String, Object>> describeAfter(String name, Consumer<PoolOwner> action) {
        PoolOwner owner = pools.all().get(name);
        if (owner == null) {
            return error(
                    WebEndpointResponse.STATUS_NOT_FOUND,
                    "No such pool. There are " + pools.all().keySet());
        }
        action.accept(owner);
        return new WebEndpointResponse<>(PoolReports.full(name, owner));
    }

    static WebEndpointResponse<Map<String, Object>> badRequest(String message) {
        return error(WebEndpointResponse.STATUS_BAD_REQUEST, message);
    }

    private static WebEndpointResponse<Map<String, Object>> error(int status, String message) {
        return new WebEndpointResponse<>(Map.of("error", message), status);
    }
}
