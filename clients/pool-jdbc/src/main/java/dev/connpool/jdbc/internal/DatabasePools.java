package dev.connpool.jdbc.internal;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolListener;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pools of one data source, for its primary and its replicas, as one. Until it starts, it has only settings. */
public final class DatabasePools implements PoolOwner {
    /** Apart from its credentials, it changes only under this object's monitor. */
    public final DataSourceConfig config;

    /** Those that were added before the start. Guarded by this. */
    private final List<PoolListener> earlyListeners = new ArrayList<>();

    private volatile @Nullable Servers primary;
    private volatile @Nullable Servers replicas;
    private volatile boolean closed;

    public DatabasePools(DataSourceConfig config) {
        this.config = config;
    }

    public synchronized void start() {
        if (closed) {
            throw new PoolClosedException(this + " is closed");
        }
        if (primary == null) {
            // Both are checked before either opens a connection.
            List<Connector> toPrimary = Connector.allOf(config);
            List<Connector> toReplicas = Connector.allOf(config.ofReplicas());
            Servers started = new Servers(toPrimary);
            replicas = toReplicas.isEmpty() ? null : new Servers(toReplicas);
            primary = started; // Last, since borrowers go by it.
            earlyListeners.forEach(this::addListener);
            earlyListeners.clear();
        }
    }

    public Connection getConnection() throws SQLException {
        try {
            if (primary == null || closed) {
                start();
            }
        } catch (PoolException failure) {
            throw SqlErrors.translate(failure);
        } catch (InvalidSettingException e) {
            throw new SQLNonTransientConnectionException(this + " cannot start: " + e.getMessage(), "08001", e);
        }
        Servers started = Objects.requireNonNull(primary);
        return replicas == null && !config.lazy
                ? started.borrow()
                : RoutingConnection.create(started, replicas, config);
    }

    private Stream<PoolOwner> owners() {
        return Stream.of(primary, replicas).filter(Objects::nonNull).map(servers -> servers.pool);
    }

    private CompletableFuture<Void> onAll(Function<PoolOwner, CompletableFuture<Void>> step) {
        return CompletableFuture.allOf(owners().map(step).toArray(CompletableFuture[]::new));
    }

    @Override
    public String name() {
        return config.name;
    }

    @Override
    public PoolSettings settings() {
        Servers started = primary;
        return started == null ? config.pool : started.pool.settings();
    }

    @Override
    public List<ConnectionPool<?>> pools() {
        return owners().flatMap(owner -> owner.pools().stream()).toList();
    }

    /** Replicas do not count, since the primary stands in for them. */
    @Override
    public boolean isAvailable() {
        Servers started = primary;
        return started == null ? !closed : started.isAvailable();
    }

    @Override
    public synchronized void reconfigure(PoolSettings settings) {
        config.pool = DataSourceConfig.withDefaults(settings);
        Stream.ofNullable(primary).forEach(servers -> servers.pool.reconfigure(config.pool));
        Stream.ofNullable(replicas).forEach(servers -> servers.pool.reconfigure(config.ofReplicas().pool));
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
        if (primary == null) {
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
        synchronized (this) {
            closed = true;
        }
        CompletableFuture<Void> unused = onAll(owner -> owner.closeAsync(drainTimeout)); // They drain side by side.
        owners().forEach(owner -> owner.close(drainTimeout));
    }

    @Override
    public String toString() {
        return owners().findFirst().map(Object::toString).orElse("Pool '" + name() + "'");
    }
}
