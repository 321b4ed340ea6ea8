package dev.connpool.core;

import static dev.connpool.core.internal.util.Arguments.notNegative;
import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.internal.util.Durations;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The immutable settings of a pool. Defaults give way to values that are set, so {@code maxActive(1)} alone works. */
public final class PoolSettings {
    private static final int MOST_CONNECTIONS = 65_536;

    /** A private copy, which never changes. */
    private final Builder set;

    // Those whose defaults depend on other settings.
    private final int initSize;
    private final int maxActive;
    private final int minIdle;
    private final Duration maxWait;

    private PoolSettings(Builder set) {
        this.set = set;
        initSize = inRange("init-size", Objects.requireNonNullElse(set.initSize, 1), 0, MOST_CONNECTIONS);
        int kept = inRange("min-idle", Objects.requireNonNullElse(set.minIdle, initSize), 0, MOST_CONNECTIONS);
        int roomy = Math.max(set.defaults.maxActive(), Math.max(initSize, kept));
        maxActive = inRange("max-active", Objects.requireNonNullElse(set.maxActive, roomy), 1, MOST_CONNECTIONS);
        minIdle = set.minIdle == null && set.initSize == null ? Math.min(set.defaults.minIdle(), maxActive) : kept;
        fitsMaxActive("init-size", initSize);
        fitsMaxActive("min-idle", minIdle);
        maxWait = notNegative(Objects.requireNonNullElse(set.maxWait, set.defaults.maxWait()), "max-wait");
        inRange("max-waiters", set.maxWaiters.orElse(0), 0, Integer.MAX_VALUE);
        inRange("max-uses", set.maxUses.orElse(1), 1, Integer.MAX_VALUE);
        inRange("max-total", set.maxTotal.orElse(1), 1, Integer.MAX_VALUE);
        notNegative(set.validateAfter, "validate-after");
        notNegative(set.drainTimeout, "drain-timeout");
        positive("open-timeout", set.openTimeout);
        positive("keepalive", set.keepalive);
        positive("idle-timeout", set.idleTimeout);
        positive("max-lifetime", set.maxLifetime);
        positive("leak-threshold", set.leakThreshold);
    }

    /** A builder that holds the defaults. */
    public static Builder builder() {
        return new Builder();
    }

    /** A builder with the values that were set here. The defaults that gave way to them can give way again. */
    public Builder toBuilder() {
        return set.copy();
    }

    /**
     * These settings with another {@code max-active}, to which {@code init-size} and {@code min-idle} give way.
     *
     * @throws InvalidSettingException if the size is out of range
     */
    public PoolSettings withMaxActive(int newMaxActive) {
        inRange("max-active", newMaxActive, 1, MOST_CONNECTIONS);
        return toBuilder()
                .maxActive(newMaxActive)
                .initSize(Math.min(initSize, newMaxActive))
                .minIdle(Math.min(minIdle, newMaxActive))
                .build();
    }

    /** These settings with a client's own defaults, for what is not set. The default {@code min-idle} follows a set {@code init-size}. */
    public PoolSettings withDefaults(int maxActive, int minIdle, Duration maxWait) {
        Builder builder = toBuilder();
        builder.defaults = new Defaults(maxActive, minIdle, maxWait);
        return builder.build();
    }

    /** See {@link Builder#initSize}. */
    public int initSize() {
        return initSize;
    }

    /** See {@link Builder#maxActive}. */
    public int maxActive() {
        return maxActive;
    }

    /** See {@link Builder#minIdle}. */
    public int minIdle() {
        return minIdle;
    }

    /** See {@link Builder#maxWait}. */
    public Duration maxWait() {
        return maxWait;
    }

    /** See {@link Builder#maxWaiters}. */
    public OptionalInt maxWaiters() {
        return set.maxWaiters;
    }

    /** See {@link Builder#openTimeout}. */
    public Duration openTimeout() {
        return set.openTimeout;
    }

    /** See {@link Builder#validateAfter}. */
    public Duration validateAfter() {
        return set.validateAfter;
    }

    /** See {@link Builder#keepalive}. */
    public Duration keepalive() {
        return set.keepalive;
    }

    /** See {@link Builder#idleTimeout}. */
    public Duration idleTimeout() {
        return set.idleTimeout;
    }

    /** See {@link Builder#maxLifetime}. */
    public Duration maxLifetime() {
        return set.maxLifetime;
    }

    /** See {@link Builder#maxUses}. */
    public OptionalInt maxUses() {
        return set.maxUses;
    }

    /** See {@link Builder#leakThreshold}. */
    public Duration leakThreshold() {
        return set.leakThreshold;
    }

    /** See {@link Builder#closeLeaks}. */
    public boolean closeLeaks() {
        return set.closeLeaks;
    }

    /** See {@link Builder#drainTimeout}. */
    public Duration drainTimeout() {
        return set.drainTimeout;
    }

    /** See {@link Builder#required}. */
    public boolean required() {
        return set.required;
    }

    /** See {@link Builder#maxTotal}. */
    public OptionalInt maxTotal() {
        return set.maxTotal;
    }

    /** See {@link Builder#suspended}. */
    public boolean suspended() {
        return set.suspended;
    }

    /** Settings are equal if their values are, whether those were set or are defaults. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PoolSettings settings && values().equals(settings.values());
    }

    @Override
    public int hashCode() {
        return values().hashCode();
    }

    @Override
    public String toString() {
        return values().entrySet().stream()
                .map(it -> it.getKey() + "="
                        + (it.getValue() instanceof Duration time ? Durations.text(time) : it.getValue()))
                .collect(Collectors.joining(", ", "PoolSettings[", "]"));
    }

    private Map<String, Object> values() {
        Map<String, Object> values = new LinkedHashMap<>();
        values.put("init-size", initSize);
        values.put("max-active", maxActive);
        values.put("min-idle", minIdle);
        values.put("max-total", orNone(set.maxTotal));
        values.put("max-wait", maxWait);
        values.put("max-waiters", orNone(set.maxWaiters));
        values.put("open-timeout", set.openTimeout);
        values.put("validate-after", set.validateAfter);
        values.put("keepalive", set.keepalive);
        values.put("idle-timeout", set.idleTimeout);
        values.put("max-lifetime", set.maxLifetime);
        values.put("max-uses", orNone(set.maxUses));
        values.put("leak-threshold", set.leakThreshold);
        values.put("close-leaks", set.closeLeaks);
        values.put("drain-timeout", set.drainTimeout);
        values.put("required", set.required);
        values.put("suspended", set.suspended);
        return values;
    }

    private static Object orNone(OptionalInt limit) {
        return limit.isPresent() ? limit.getAsInt() : "none";
    }

    private void fitsMaxActive(String key, int value) {
        if (value > maxActive) {
            throw new InvalidSettingException(
                    key + " (" + value + ") must not be above max-active (" + maxActive + ")", key, "max-active");
        }
    }

    private static int inRange(String key, int value, int least, int most) {
        if (value < least || value > most) {
            String bound = value < least ? "at least " + least : "at most " + most;
            throw new InvalidSettingException(key + " (" + value + ") must be " + bound, key);
        }
        return value;
    }

    private static void positive(String key, Duration value) {
        if (notNegative(value, key).isZero()) {
            throw new InvalidSettingException(
                    key + " must be above zero; for never, give a long time such as 365d", key);
        }
    }

    private record Defaults(int maxActive, int minIdle, Duration maxWait) {}

    /** Collects settings. Each method is the key of the same name under {@code pool.}, in camel case. */
    public static final class Builder implements Cloneable {
        private Defaults defaults = new Defaults(16, 1, Duration.ofSeconds(5));
        private @Nullable Integer initSize;
        private @Nullable Integer maxActive;
        private @Nullable Integer minIdle;
        private @Nullable Duration maxWait;
        private OptionalInt maxWaiters = OptionalInt.of(100_000);
        private Duration openTimeout = Duration.ofSeconds(10);
        private Duration validateAfter = Duration.ofSeconds(1);
        private Duration keepalive = Duration.ofSeconds(30);
        private Duration idleTimeout = Duration.ofMinutes(10);
        private Duration maxLifetime = Duration.ofMinutes(30);
        private OptionalInt maxUses = OptionalInt.empty();
        private Duration leakThreshold = Duration.ofMinutes(5);
        private boolean closeLeaks;
        private Duration drainTimeout = Duration.ofSeconds(30);
        private boolean required;
        private OptionalInt maxTotal = OptionalInt.empty();
        private boolean suspended;

        private Builder() {}

        private Builder copy() {
            try {
                return (Builder) clone();
            } catch (CloneNotSupportedException impossible) {
                throw new AssertionError(impossible);
            }
        }

        /** Connections opened, in parallel, when the pool is created. Default 1. */
        public Builder initSize(int initSize) {
            this.initSize = initSize;
            return this;
        }

        /** Most connections to one server, counting those being opened or closed. Default 16. */
        public Builder maxActive(int maxActive) {
            this.maxActive = maxActive;
            return this;
        }

        /** Idle connections are not retired below this, and are topped up to it. Default {@code init-size}. */
        public Builder minIdle(int minIdle) {
            this.minIdle = minIdle;
            return this;
        }

        /** The deadline of a borrow. Zero never waits for another borrower, but waits for an open. Default 5 s. */
        public Builder maxWait(Duration maxWait) {
            this.maxWait = notNull(maxWait, "max-wait");
            return this;
        }

        /**
         * Most borrowers that may wait for another borrower; the next is refused at once. Default 100,000, which take some 50 MB.
         * {@link Integer#MAX_VALUE} is no limit.
         */
        public Builder maxWaiters(int maxWaiters) {
            this.maxWaiters = limit(maxWaiters);
            return this;
        }

        /** An open, validation, reset or close is abandoned after this. Default 10 s. */
        public Builder openTimeout(Duration openTimeout) {
            this.openTimeout = openTimeout;
            return this;
        }

        /** A connection idle for longer is validated before it is lent; zero validates every time. Default 1 s. */
        public Builder validateAfter(Duration validateAfter) {
            this.validateAfter = validateAfter;
            return this;
        }

        /** How often idle connections are validated. Default 30 s. */
        public Builder keepalive(Duration keepalive) {
            this.keepalive = keepalive;
            return this;
        }

        /** Connections above {@code min-idle} close after being idle this long. Default 10 min. */
        public Builder idleTimeout(Duration idleTimeout) {
            this.idleTimeout = idleTimeout;
            return this;
        }

        /** A connection retires at 90 to 100% of this age, never while in use. Default 30 min. */
        public Builder maxLifetime(Duration maxLifetime) {
            this.maxLifetime = maxLifetime;
            return this;
        }

        /** A connection retires after this many borrows. The default, {@link Integer#MAX_VALUE}, is no limit. */
        public Builder maxUses(int maxUses) {
            this.maxUses = limit(maxUses);
            return this;
        }

        /** A lease held this long is reported. Default 5 min; any other value also has every borrow record its stack. */
        public Builder leakThreshold(Duration leakThreshold) {
            this.leakThreshold = leakThreshold;
            return this;
        }

        /** Whether the connection of a reported lease is also closed, to free its capacity. Default false. */
        public Builder closeLeaks(boolean closeLeaks) {
            this.closeLeaks = closeLeaks;
            return this;
        }

        /** How long {@code close()} waits for borrowers before it closes their connections. Default 30 s. */
        public Builder drainTimeout(Duration drainTimeout) {
            this.drainTimeout = drainTimeout;
            return this;
        }

        /** Whether creation fails if the server cannot be reached. Default false: warn once and keep trying. */
        public Builder required(boolean required) {
            this.required = required;
            return this;
        }

        /**
         * Most connections of all the keys of a {@link KeyedPool} together. A pool for one server ignores it. The default,
         * {@link Integer#MAX_VALUE}, is no limit.
         */
        public Builder maxTotal(int maxTotal) {
            this.maxTotal = limit(maxTotal);
            return this;
        }

        /**
         * Whether the pool is created {@linkplain PoolOwner#suspend suspended}, so that creating it opens nothing and does
         * not wait. {@link PoolOwner#resume} starts it. This is not a key under {@code pool.}. Default false.
         */
        public Builder suspended(boolean suspended) {
            this.suspended = suspended;
            return this;
        }

        /**
         * Checks and fixes the settings.
         *
         * @throws InvalidSettingException if a value is out of range or two contradict each other
         */
        public PoolSettings build() {
            return new PoolSettings(copy());
        }

        private static OptionalInt limit(int value) {
            return value == Integer.MAX_VALUE ? OptionalInt.empty() : OptionalInt.of(value);
        }
    }
}
