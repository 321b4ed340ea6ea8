package dev.connpool.autoconfigure;

import dev.connpool.core.PoolSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * The pool settings written under one prefix: {@code pool}, a client's, or {@code pool.instances.<name>}.
 *
 * <p>The initial values show the defaults to IDEs. Only values that were set reach the pool, so a prefix overrides just what it names and an unset default can give way to a set value.
 */
@ConfigurationProperties(PoolProperties.PREFIX)
public class PoolProperties {

    static final String PREFIX = "pool";

    private final List<Consumer<PoolSettings.Builder>> assignments = new ArrayList<>();

    /** Connections opened in parallel at start-up. At most max-active. */
    private Integer initSize = 1;

    /** Most connections to one server, counting those being opened or closed. */
    private Integer maxActive = 16;

    /** Idle connections are not retired below this number, and are topped up to it. Defaults to init-size. */
    private @Nullable Integer minIdle;

    /** Deadline of a borrow. With 0 a borrow never waits for another borrower, but still waits for an open. */
    private Duration maxWait = Duration.ofSeconds(5);

    /** A borrow beyond this many waiters is refused at once. Defaults to none, which is no limit. */
    private @Nullable Integer maxWaiters;

    /** An open or a liveness check is abandoned after this time. */
    private Duration openTimeout = Duration.ofSeconds(10);

    /** A connection idle for longer than this is checked before it is lent. */
    private Duration validateAfter = Duration.ofSeconds(1);

    /** Idle connections are checked this often, so that health is true without traffic. */
    private Duration keepalive = Duration.ofSeconds(30);

    /** Connections above min-idle are closed after this much idle time. */
    private Duration idleTimeout = Duration.ofMinutes(10);

    /** A connection is retired at about this age, never while it is lent. */
    private Duration maxLifetime = Duration.ofMinutes(30);

    /** A connection is retired after this many borrows. Defaults to none, which is no limit. */
    private @Nullable Integer maxUses;

    /** A lease held this long is reported as a leak. */
    private Duration leakThreshold = Duration.ofMinutes(5);

    /** Whether a reported leak also has its connection closed and its capacity freed. */
    private Boolean closeLeaks = false;

    /** How long shutdown waits for borrowers before it closes their connections. */
    private Duration drainTimeout = Duration.ofSeconds(30);

    /** Whether start-up fails when the server cannot be reached. Otherwise the pool warns once and keeps trying. */
    private Boolean required = false;

    void applyTo(PoolSettings.Builder builder) {
        assignments.forEach(assignment -> assignment.accept(builder));
    }

    public Integer getInitSize() {
        return initSize;
    }

    public void setInitSize(Integer initSize) {
        this.initSize = initSize;
        assignments.add(builder -> builder.initSize(initSize));
    }

    public Integer getMaxActive() {
        return maxActive;
    }

    public void setMaxActive(Integer maxActive) {
        this.maxActive = maxActive;
        assignments.add(builder -> builder.maxActive(maxActive));
    }

    public @Nullable Integer getMinIdle() {
        return minIdle;
    }

    public void setMinIdle(Integer minIdle) {
        this.minIdle = minIdle;
        assignments.add(builder -> builder.minIdle(minIdle));
    }

    public Duration getMaxWait() {
        return maxWait;
    }

    public void setMaxWait(Duration maxWait) {
        this.maxWait = maxWait;
        assignments.add(builder -> builder.maxWait(maxWait));
    }

    public @Nullable Integer getMaxWaiters() {
        return maxWaiters;
    }

    public void setMaxWaiters(Integer maxWaiters) {
        this.maxWaiters = maxWaiters;
        assignments.add(builder -> builder.maxWaiters(maxWaiters));
    }

    public Duration getOpenTimeout() {
        return openTimeout;
    }

    public void setOpenTimeout(Duration openTimeout) {
        this.openTimeout = openTimeout;
        assignments.add(builder -> builder.openTimeout(openTimeout));
    }

    public Duration getValidateAfter() {
        return validateAfter;
    }

    public void setValidateAfter(Duration validateAfter) {
        this.validateAfter = validateAfter;
        assignments.add(builder -> builder.validateAfter(validateAfter));
    }

    public Duration getKeepalive() {
        return keepalive;
    }

    public void setKeepalive(Duration keepalive) {
        this.keepalive = keepalive;
        assignments.add(builder -> builder.keepalive(keepalive));
    }

    public Duration getIdleTimeout() {
        return idleTimeout;
    }

    public void setIdleTimeout(Duration idleTimeout) {
        this.idleTimeout = idleTimeout;
        assignments.add(builder -> builder.idleTimeout(idleTimeout));
    }

    public Duration getMaxLifetime() {
        return maxLifetime;
    }

    public void setMaxLifetime(Duration maxLifetime) {
        this.maxLifetime = maxLifetime;
        assignments.add(builder -> builder.maxLifetime(maxLifetime));
    }

    public @Nullable Integer getMaxUses() {
        return maxUses;
    }

    public void setMaxUses(Integer maxUses) {
        this.maxUses = maxUses;
        assignments.add(builder -> builder.maxUses(maxUses));
    }

    public Duration getLeakThreshold() {
        return leakThreshold;
    }

    public void setLeakThreshold(Duration leakThreshold) {
        this.leakThreshold = leakThreshold;
        assignments.add(builder -> builder.leakThreshold(leakThreshold));
    }

    public Boolean getCloseLeaks() {
        return closeLeaks;
    }

    public void setCloseLeaks(Boolean closeLeaks) {
        this.closeLeaks = closeLeaks;
        assignments.add(builder -> builder.closeLeaks(closeLeaks));
    }

    public Duration getDrainTimeout() {
        return drainTimeout;
    }

    public void setDrainTimeout(Duration drainTimeout) {
        this.drainTimeout = drainTimeout;
        assignments.add(builder -> builder.drainTimeout(drainTimeout));
    }

    public Boolean getRequired() {
        return required;
    }

    public void setRequired(Boolean required) {
        this.required = required;
        assignments.add(builder -> builder.required(required));
    }
}
