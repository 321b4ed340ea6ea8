package dev.connpool.autoconfigure.actuate;

import dev.connpool.autoconfigure.Pools;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.lang.Nullable;

/** {@code /actuator/pools}, and its MBean. It is read-only unless the application grants it more access. */
@Endpoint(id = PoolsEndpoint.ID, defaultAccess = Access.READ_ONLY)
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
    public Map<String, Object> pool(@Selector String name) {
        return describeAfter(name, owner -> {});
    }

    /** Changes a pool's {@code max-active}, its {@code max-wait} or both, until the next restart. */
    @WriteOperation
    public Map<String, Object> resize(@Selector String name, @Nullable String maxActive, @Nullable String maxWait) {
        if (maxActive == null && maxWait == null) {
            throw new InvalidSettingException("Give maxActive, maxWait or both");
        }
        // Parsed here because Actuator answers a failed conversion with a bare 500.
        return describeAfter(name, owner -> {
            PoolSettings settings = owner.settings();
            if (maxActive != null) {
                settings = settings.withMaxActive(parseSize(maxActive.strip()));
            }
            if (maxWait != null) {
                settings =
                        settings.toBuilder().maxWait(parseWait(maxWait.strip())).build();
            }
            owner.reconfigure(settings);
            LOG.info("Pool '%s' now has max-active %d and max-wait %s"
                    .formatted(name, settings.maxActive(), settings.maxWait()));
        });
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
    public Map<String, Object> evict(@Selector String name) {
        return describeAfter(name, owner -> {
            owner.evictAll();
            LOG.info("Evicted the connections of pool '" + name + "'");
        });
    }

    private Map<String, Object> describeAfter(String name, Consumer<PoolOwner> action) {
        PoolOwner owner = pools.all().get(name);
        if (owner == null) {
            throw new NoSuchElementException(
                    "No such pool. There are " + pools.all().keySet());
        }
        action.accept(owner);
        return PoolReports.full(name, owner);
    }
}
