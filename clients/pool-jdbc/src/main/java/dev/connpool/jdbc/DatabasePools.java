package dev.connpool.jdbc;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolListener;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import dev.connpool.jdbc.internal.SqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The pools of one data source, for its primary and its replicas, as one. Until it starts, it has only settings. */
final class DatabasePools implements PoolOwner {

    private record Running(Servers primary, @Nullable Servers replicas) {}

    /** Its own copy, which changes only under this object's monitor. */
    final PoolDataSourceBuilder builder;

    /** Asked for each new connection. */
    volatile Supplier<Credentials> login;

    /** Those that were added before the start. Guarded by this. */
    private final List<PoolListener> earlyListeners = new ArrayList<>();

    private volatile @Nullable Running running;
    private volatile boolean closed;

    DatabasePools(PoolDataSourceBuilder builder) {
        this.builder = builder;
        this.login = builder.login();
    }

    void logInAs(Credentials credentials) {
        login = () -> credentials;
    }

    synchronized Running start() {
        if (closed) {
            throw new PoolClosedException(this + " is closed");
        }
        Running started = running;
        if (started == null) {
            // Both are checked before either opens a connection.
            Supplier<Servers> primary = builder.preparePrimary(() -> login.get());
            Supplier<Servers> replicas = builder.prepareReplicas(() -> login.get());
            started = new Running(primary.get(), replicas == null ? null : replicas.get());
            running = started;
            earlyListeners.forEach(this::addListener);
            earlyListeners.clear();
        }
        return started;
    }

    Connection getConnection() throws SQLException {
        Running started = running;
        if (started == null || closed) {
            started = startForBorrower();
        }
        return started.replicas() == null && !builder.lazy
                ? started.primary().borrow()
                : RoutingConnection.create(
                        started.primary(),
                        started.replicas(),
                        builder.autoCommit,
                        Boolean.TRUE.equals(builder.readOnly));
    }

    private Running startForBorrower() throws SQLException {
        try {
            return start();
        } catch (PoolException failure) {
            throw SqlErrors.translate(failure);
        } catch (InvalidSettingException e) {
            throw new SQLNonTransientConnectionException(this + " cannot start: " + e.getMessage(), "08001", e);
        }
    }

    /** The primary's, once it has started. */
    @Nullable
    Servers primary() {
        Running started = running;
        return started == null ? null : started.primary();
    }

    private List<ConnectionPool<?>> owners() {
        Running started = running;
        if (started == null) {
            return List.of();
        }
        return started.replicas() == null
                ? List.of(started.primary().pool)
                : List.of(started.primary().pool, started.replicas().pool);
    }

    private CompletableFuture<Void> onAll(Function<PoolOwner, CompletableFuture<Void>> step) {
        return CompletableFuture.allOf(owners().stream().map(step).toArray(CompletableFuture[]::new));
    }

    @Override
    public String name() {
        return builder.name;
    }

    @Override
    public PoolSettings settings() {
        Servers primary = primary();
        return primary == null ? builder.settings : primary.pool.settings();
    }

    @Override
    public List<ConnectionPool<?>> pools() {
        return owners().stream().flatMap(owner -> owner.pools().stream()).toList();
    }

    /** Replicas do not count, since the primary stands in for them. */
    @Override
    public boolean isAvailable() {
        Servers primary = primary();
        return primary == null ? !closed : primary.isAvailable();
    }

    @Override
    public synchronized void resize(int maxActive) {
        if (running == null) {
            builder.pool(builder.settings.withMaxActive(maxActive));
        }
        owners().forEach(owner -> owner.resize(maxActive));
    }

    @Override
    public synchronized void reconfigure(PoolSettings settings) {
        builder.pool(settings);
        Running started = running;
        if (started != null) {
            started.primary().pool.reconfigure(builder.settings);
            if (started.replicas() != null) {
                started.replicas().pool.reconfigure(builder.replicaSettings());
            }
        }
    }

    @Override
    public void evictAll() {
        owners().forEach(PoolOwner::evictAll);
    }

    @Override
    public CompletableFuture<Void> suspend() {
        return onAll(PoolOwner::suspend);
    }

    @Override
    public CompletableFuture<Void> resume() {
        return onAll(PoolOwner::resume);
    }

    @Override
    public synchronized void addListener(PoolListener listener) {
        if (running == null) {
            earlyListeners.add(listener);
        }
        owners().forEach(owner -> owner.addListener(listener));
    }

    @Override
    public synchronized void removeListener(PoolListener listener) {
        earlyListeners.remove(listener);
        owners().forEach(owner -> owner.removeListener(listener));
    }

    @Override
    public void close(Duration drainTimeout) {
        CompletableFuture<Void> unused = closeAsync(drainTimeout); // So that they drain side by side.
        owners().forEach(owner -> owner.close(drainTimeout));
    }

    @Override
    public CompletableFuture<Void> closeAsync(Duration drainTimeout) {
        synchronized (this) {
            closed = true;
        }
        return onAll(owner -> owner.closeAsync(drainTimeout));
    }

    @Override
    public String toString() {
        Servers primary = primary();
        return primary == null ? "Pool '" + name() + "'" : primary.pool.toString();
    }
}
