package dev.connpool.core;

import dev.connpool.core.internal.Arguments;
import dev.connpool.core.internal.Futures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A base for clients and decorators, which have the controls of the pool or keyed pool behind them. {@link #closeAsync}
 * is not forwarded, so that a subclass's {@link #close(Duration)} runs on that way too.
 */
public abstract class ForwardingPoolOwner implements PoolOwner {
    private final PoolOwner delegate;

    /** Forwards every control to {@code delegate}. */
    protected ForwardingPoolOwner(PoolOwner delegate) {
        this.delegate = Arguments.notNull(delegate, "delegate");
    }

    /** What the controls reach: the delegate, and any further pools that a subclass adds, such as its replicas'. */
    protected List<? extends PoolOwner> delegates() {
        return List.of(delegate);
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
        return delegates().stream().flatMap(it -> it.pools().stream()).toList();
    }

    @Override
    public boolean isAvailable() {
        return delegate.isAvailable();
    }

    @Override
    public void resize(int maxActive) {
        delegates().forEach(it -> it.resize(maxActive));
    }

    @Override
    public void evictAll() {
        delegates().forEach(PoolOwner::evictAll);
    }

    @Override
    public void reconfigure(PoolSettings settings) {
        delegates().forEach(it -> it.reconfigure(settings));
    }

    @Override
    public CompletableFuture<Void> suspend() {
        return Futures.all(delegates(), PoolOwner::suspend);
    }

    @Override
    public CompletableFuture<Void> resume() {
        return Futures.all(delegates(), PoolOwner::resume);
    }

    @Override
    public void addListener(PoolListener listener) {
        delegates().forEach(it -> it.addListener(listener));
    }

    @Override
    public void removeListener(PoolListener listener) {
        delegates().forEach(it -> it.removeListener(listener));
    }

    @Override
    public void close(Duration drainTimeout) {
        delegates().forEach(it -> it.close(drainTimeout));
    }
}
