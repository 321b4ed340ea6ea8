package dev.connpool.jdbc;

import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.PoolSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The bean properties of a {@link PoolDataSource}. Each is the method of the same name on {@link PoolDataSourceBuilder} or
 * {@link PoolSettings.Builder}. The login and the pool's settings can change at any time. The others are fixed once the data
 * source has started, and then throw {@link IllegalStateException} for another value.
 */
public abstract class PoolDataSourceBean extends ForwardingPoolOwner {
    final DatabasePools pools;

    /** A configuration refresh sets every property again, whether it has changed or not. */
    private final Map<String, @Nullable Object> lastSet = new HashMap<>();

    PoolDataSourceBean(DatabasePools pools) {
        super(pools);
        this.pools = pools;
    }

    private void set(String key, @Nullable Object value, Consumer<PoolDataSourceBuilder> setter) {
        synchronized (pools) {
            if (pools.primary() == null) {
                setter.accept(pools.builder);
                lastSet.put(key, value);
            } else if (!Objects.equals(lastSet.get(key), value)) {
                throw new IllegalStateException(key + " cannot change, since " + pools + " has started");
            }
        }
    }

    private void tune(UnaryOperator<PoolSettings.Builder> change) {
        synchronized (pools) {
            reconfigure(change.apply(settings().toBuilder()).build());
        }
    }

    /** For the two keys that HikariCP has under the same name. */
    private static Duration neverIfZero(Duration time) {
        return time.isZero() ? Duration.ofDays(365) : time;
    }

    /** The URL as it was given, or the first of several. Null if connections come from another data source. */
    public @Nullable String getUrl() {
        return pools.builder.urls.isEmpty() ? null : pools.builder.urls.get(0);
    }

    /** The driver's class, or null if connections come from another data source. */
    public @Nullable String getDriverClassName() {
        Servers primary = pools.primary();
        return primary == null ? pools.builder.driverClassName : primary.connector.driverClassName();
    }

    /** The user that the next connection logs in as. */
    public @Nullable String getUsername() {
        return pools.login.get().username();
    }

    /** That user's password. Boot asks for it when it derives a data source for Flyway, Liquibase or SQL scripts. */
    public @Nullable String getPassword() {
        return pools.login.get().password();
    }

    public void setUsername(@Nullable String username) {
        pools.logInAs(new Credentials(username, getPassword()));
    }

    public void setPassword(@Nullable String password) {
        pools.logInAs(new Credentials(getUsername(), password));
    }

    public void setName(String name) {
        set("name", name, builder -> builder.name(name));
    }

    public void setUrl(String url) {
        set("url", url, builder -> builder.url(url));
    }

    public void setDriverClassName(@Nullable String driverClassName) {
        set("driver-class-name", driverClassName, builder -> builder.driverClassName(driverClassName));
    }

    public void setReplicas(List<String> replicas) {
        set("replicas", replicas, builder -> builder.replicas(replicas));
    }

    public void setProperties(Map<String, String> properties) {
        set("properties", properties, builder -> properties.forEach(builder::property));
    }

    public void setAutoCommit(boolean autoCommit) {
        set("auto-commit", autoCommit, builder -> builder.autoCommit(autoCommit));
    }

    public void setReadOnly(boolean readOnly) {
        set("read-only", readOnly, builder -> builder.readOnly(readOnly));
    }

    public void setIsolation(Isolation isolation) {
        set("isolation", isolation, builder -> builder.isolation(isolation));
    }

    public void setCatalog(@Nullable String catalog) {
        set("catalog", catalog, builder -> builder.catalog(catalog));
    }

    public void setSchema(@Nullable String schema) {
        set("schema", schema, builder -> builder.schema(schema));
    }

    public void setInitSql(@Nullable String initSql) {
        set("init-sql", initSql, builder -> builder.initSql(initSql));
    }

    public void setValidationQuery(@Nullable String validationQuery) {
        set("validation-query", validationQuery, builder -> builder.validationQuery(validationQuery));
    }

    public void setResetSession(SessionReset resetSession) {
        set("reset-session", resetSession, builder -> builder.resetSession(resetSession));
    }

    public void setFatalSqlStates(List<String> fatalSqlStates) {
        set("fatal-sql-states", fatalSqlStates, builder -> builder.fatalSqlStates(fatalSqlStates));
    }

    public void setInitSize(int initSize) {
        tune(settings -> settings.initSize(initSize));
    }

    public void setMaxActive(int maxActive) {
        resize(maxActive);
    }

    public void setMaxTotal(int maxTotal) {
        tune(settings -> settings.maxTotal(maxTotal));
    }

    public void setMinIdle(int minIdle) {
        tune(settings -> settings.minIdle(minIdle));
    }

    public void setMaxWait(Duration maxWait) {
        tune(settings -> settings.maxWait(maxWait));
    }

    public void setMaxWaiters(int maxWaiters) {
        tune(settings -> settings.maxWaiters(maxWaiters));
    }

    public void setOpenTimeout(Duration openTimeout) {
        tune(settings -> settings.openTimeout(openTimeout));
    }

    public void setValidateAfter(Duration validateAfter) {
        tune(settings -> settings.validateAfter(validateAfter));
    }

    public void setKeepalive(Duration keepalive) {
        tune(settings -> settings.keepalive(keepalive));
    }

    public void setIdleTimeout(Duration idleTimeout) {
        tune(settings -> settings.idleTimeout(neverIfZero(idleTimeout)));
    }

    public void setMaxLifetime(Duration maxLifetime) {
        tune(settings -> settings.maxLifetime(neverIfZero(maxLifetime)));
    }

    public void setMaxUses(int maxUses) {
        tune(settings -> settings.maxUses(maxUses));
    }

    public void setLeakThreshold(Duration leakThreshold) {
        tune(settings -> settings.leakThreshold(leakThreshold));
    }

    public void setCloseLeaks(boolean closeLeaks) {
        tune(settings -> settings.closeLeaks(closeLeaks));
    }

    public void setDrainTimeout(Duration drainTimeout) {
        tune(settings -> settings.drainTimeout(drainTimeout));
    }

    public void setRequired(boolean required) {
        tune(settings -> settings.required(required));
    }
}
