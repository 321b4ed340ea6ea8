package dev.connpool.core;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One ordinary pool for each key, usually a server, all with the same settings. A key's pool starts on first use and is
 * forgotten once it has lent nothing for {@code idle-timeout}.
 *
 * @param <K> the key, with {@code equals} and {@code hashCode}
 * @param <C> the connection type
 */
public final class KeyedPool<K, C> implements PoolOwner {
    private final Map<K, Member<C>> members = new ConcurrentHashMap<>();
    private final Set<SlotPool<C>> beingForgotten = ConcurrentHashMap.newKeySet();
    private final Set<PoolListener> listeners = new CopyOnWriteArraySet<>();

    /** Guards joining, leaving and the controls. A borrow from a known key does not take it. */
    private final ReentrantLock lock = new ReentrantLock();

    private final String name;
    private final Function<? super K, ? extends ConnectionFactory<C>> factories;
    private final PoolSettings original;
    private final Scheduler scheduler;
    private volatile PoolSettings settings;
    private volatile boolean closed;
    private @Nullable Future<?> nextSweep;

    private static final class Member<C> {
        final SlotPool<C> pool;
        boolean kept;
        long borrows;
        long usedAt;

        Member(SlotPool<C> pool, long now) {
            this.pool = pool;
            this.usedAt = now;
        }
    }

    KeyedPool(
            String name,
            Function<? super K, ? extends ConnectionFactory<C>> factories,
            PoolSettings settings,
            Scheduler scheduler) {
        this.name = name;
        this.factories = factories;
        this.original = settings;
        this.settings = settings;
        this.scheduler = scheduler;
        locked(this::scheduleSweep);
    }

    /**
     * Creates a keyed pool with no keys yet.
     *
     * @param factories makes the factory of a key, without I/O; its {@link ConnectionFactory#server} tells the pools
     *     apart in meters, and is the key's text if it is left empty
     */
    public static <K, C> KeyedPool<K, C> create(
            String name, Function<? super K, ? extends ConnectionFactory<C>> factories, PoolSettings settings) {
        return new KeyedPool<>(
                Objects.requireNonNull(name, "name"),
                Objects.requireNonNull(factories, "factories"),
                Objects.requireNonNull(settings, "settings"),
                SharedScheduler.join());
    }

    /**
     * Makes these the keys that are never forgotten, in place of the last call's. Those with no pool yet start in
     * parallel, and are waited for as in {@link ConnectionPool#create}.
     *
     * @throws PoolUnavailableException if {@code required} is set and none can be reached; the caller still has to
     *     close this keyed pool
     */
    public void keep(Collection<? extends K> keys) {
        List<SlotPool<C>> pools = new ArrayList<>();
        List<SlotPool<C>> started = new ArrayList<>();
        locked(() -> {
            members.values().forEach(member -> member.kept = false);
            for (K key : keys) {
                boolean isNew = !members.containsKey(key);
                Member<C> member = join(key, true);
                member.kept = true;
                pools.add(member.pool);
                if (isNew) {
                    started.add(member.pool);
                }
            }
        });
        started.forEach(SlotPool::awaitStart);
        if (original.required() && !started.isEmpty() && pools.stream().noneMatch(SlotPool::hasReachedServer)) {
            throw pools.get(0).requiredButUnreachable();
        }
    }

    /** As {@link ConnectionPool#acquire()}, from the pool of a key. */
    public Lease<C> acquire(K key) {
        return acquire(key, original.maxWait());
    }

    /** As {@link ConnectionPool#acquire(Duration)}, from the pool of a key. */
    public Lease<C> acquire(K key, Duration maxWait) {
        PoolSettings.notNegative("max-wait", maxWait);
        SlotPool<C> pool;
        Slot<C> slot;
        do {
            pool = poolOf(key);
            slot = borrowUnlessForgotten(pool, maxWait);
        } while (slot == null);
        return new SlotLease<>(pool, slot);
    }

    /** As {@link ConnectionPool#execute}, on the pool of a key. */
    public <R extends @Nullable Object, E extends Exception> R execute(K key, ConnectionCallback<C, R, E> callback)
            throws E {
        while (true) {
            SlotPool<C> pool = poolOf(key);
            Slot<C> slot = borrowUnlessForgotten(pool, original.maxWait());
            if (slot != null) {
                return pool.executeOn(slot, callback);
            }
        }
    }

    /** The pool of a key, if it has one now. Borrow through the keyed pool, since this one may be forgotten. */
    public Optional<ConnectionPool<C>> find(K key) {
        return Optional.ofNullable(members.get(key)).map(member -> member.pool);
    }

    /** False if the key's server is known to be unreachable, or this pool is closed. It never blocks. */
    public boolean isAvailable(K key) {
        Member<C> member = members.get(key);
        return member == null ? !closed : member.pool.isAvailable();
    }

    /** Whether any server can be reached, or none has been tried. */
    @Override
    public boolean isAvailable() {
        return !closed && (members.isEmpty() || pools().stream().anyMatch(PoolOwner::isAvailable));
    }

    private @Nullable Slot<C> borrowUnlessForgotten(SlotPool<C> pool, Duration maxWait) {
        try {
            return pool.borrow(maxWait);
        } catch (PoolClosedException e) {
            locked(() -> {
                // Under the lock, a pool that was being forgotten has left the map. Any other was closed by the user.
                if (closed || pools().contains(pool)) {
                    throw e;
                }
            });
            return null;
        }
    }

    private SlotPool<C> poolOf(K key) {
        Member<C> member = members.get(key);
        if (member != null) {
            return member.pool;
        }
        lock.lock();
        try {
            return join(key, false).pool;
        } finally {
            lock.unlock();
        }
    }

    private Member<C> join(K key, boolean testServer) {
        if (closed) {
            throw new PoolClosedException(PoolEvents.oneLine("Pool '" + name + "' is closed"));
        }
        Member<C> member = members.get(key);
        if (member == null) {
            ConnectionFactory<C> factory = factories.apply(key);
            String server = factory.server().isEmpty() ? String.valueOf(key) : factory.server();
            SlotPool<C> pool = new SlotPool<>(name, server, factory, original, scheduler.share());
            pool.resize(settings.maxActive());
            listeners.forEach(pool::addListener);
            pool.start(testServer);
            member = new Member<>(pool, scheduler.nanoTime());
            members.put(key, member);
        }
        return member;
    }

    private void scheduleSweep() {
        if (!closed) {
            long period = Math.max(Housekeeper.tickNanos(original), Durations.nanos(original.idleTimeout()) / 4);
            nextSweep = scheduler.schedule(() -> scheduler.execute(() -> locked(this::sweep)), period);
        }
    }

    private void sweep() {
        scheduleSweep();
        long now = scheduler.nanoTime();
        members.forEach((key, member) -> {
            PoolStats stats = member.pool.stats();
            if (member.kept || stats.borrows() != member.borrows || stats.busy() > 0) {
                member.borrows = stats.borrows();
                member.usedAt = now;
            } else if (now - member.usedAt >= Durations.nanos(original.idleTimeout())) {
                forgetIfUnused(key, member);
            }
        });
    }

    private void forgetIfUnused(K key, Member<C> member) {
        Duration never = Duration.ofNanos(Long.MAX_VALUE);
        if (!closed && member.pool.beginCloseIfUnused(member.borrows, never)) {
            members.remove(key);
            // Listeners let go of this pool before a successor with the same tags can be attached.
            member.pool.detachListeners();
            beingForgotten.add(member.pool);
            scheduler.execute(() -> {
                member.pool.close(never);
                beingForgotten.remove(member.pool);
            });
        }
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public PoolSettings settings() {
        return settings;
    }

    @Override
    public List<ConnectionPool<?>> pools() {
        return members.values().stream()
                .<ConnectionPool<?>>map(member -> member.pool)
                .toList();
    }

    @Override
    public void resize(int maxActive) {
        locked(() -> {
            settings = original.resized(maxActive);
            pools().forEach(pool -> pool.resize(maxActive));
        });
    }

    @Override
    public void evictAll() {
        pools().forEach(PoolOwner::evictAll);
    }

    @Override
    public void addListener(PoolListener listener) {
        locked(() -> {
            listeners.add(listener);
            pools().forEach(pool -> pool.addListener(listener));
        });
    }

    @Override
    public void removeListener(PoolListener listener) {
        locked(() -> {
            listeners.remove(listener);
            pools().forEach(pool -> pool.removeListener(listener));
        });
    }

    /** Drains every pool against the one deadline. */
    @Override
    public void close(Duration drainTimeout) {
        PoolSettings.notNegative("drain-timeout", drainTimeout);
        List<SlotPool<C>> pools = new ArrayList<>();
        locked(() -> {
            closed = true;
            if (nextSweep != null) {
                nextSweep.cancel(false);
            }
            pools.addAll(beingForgotten);
            members.values().forEach(member -> pools.add(member.pool));
        });
        pools.forEach(pool -> pool.beginClose(drainTimeout));
        pools.forEach(pool -> pool.close(drainTimeout));
        scheduler.release();
    }

    private void locked(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }
}
