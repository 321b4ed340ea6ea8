package dev.connpool.core;

import java.time.Duration;
import java.util.List;

/** A base for clients and decorators, which have the controls of the pool or keyed pool behind them. */
public abstract class ForwardingPoolOwner implements PoolOwner {
    private final PoolOwner delegate;

    /** Forwards every control to {@code delegate}. */
    protected ForwardingPoolOwner(PoolOwner delegate) {
        this.delegate = delegate;
    }

    @Override
    public String name() {
        return delegate.name();
    }

    @Override
    public PoolSettings settings() {
        return delegate.settings();
    }

    @Override
    public List<ConnectionPool<?>> pools() {
        return delegate.pools();
    }

    @Override
    public boolean isAvailable() {
        return delegate.isAvailable();
    }

    @Override
    public void resize(int maxActive) {
        delegate.resize(maxActive);
    }

    @Override
    public void evictAll() {
        delegate.evictAll();
    }

    @Override
    public void addListener(PoolListener listener) {
        delegate.addListener(listener);
    }

    @Override
    public void removeListener(PoolListener listener) {
        delegate.removeListener(listener);
    }

    @Override
    public void close(Duration drainTimeout) {
        delegate.close(drainTimeout);
    }
}
