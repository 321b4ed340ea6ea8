package dev.connpool.core.internal.balance;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolStats;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.Scheduler;
import dev.connpool.core.internal.util.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Borrows from the plain pools of several servers. If the chosen server has an idle connection, that is all there is to
 * it. Otherwise a {@link Borrow} takes over, and this class has it look again at intervals, since servers come and go
 * while it waits.
 */
public final class Router<K, C> {
    static final long REVIEW_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    final String subject;
    final Balancer balancer;
    final Scheduler scheduler;

    private final LongSupplier nanoTime;
    private volatile List<Endpoint<Member<K, C>>> endpoints = List.of();
    private volatile PoolSettings settings;

    /** The server on which this thread has just found a stale connection. Only there is the next one sure to be sound. */
    @SuppressWarnings("ThreadLocalUsage") // It is about this pool alone, and the next borrow clears it.
    private final ThreadLocal<K> retryOn = new ThreadLocal<>();

    /** Spares the thread-local look-up until it has been needed. A thread that needs it has set this itself. */
    private boolean retriesSeen;

    /** In arrival order. It guards itself and the next two fields. */
    private final Set<Borrow<K, C>> waiting = new LinkedHashSet<>();

    private int waitingForReturns;
    private boolean reviewScheduled;

    /** A router with no servers yet. {@code subject} begins its messages. */
    public Router(String subject, Balancer balancer, PoolSettings settings, Scheduler scheduler) {
        this.subject = subject;
        this.balancer = balancer;
        this.settings = settings;
        this.scheduler = scheduler;
        this.nanoTime = scheduler::nanoTime;
    }

    public PoolSettings settings() {
        return settings;
    }

    public void setSettings(PoolSettings settings) {
        this.settings = settings;
    }

    /** The servers, in order of preference. */
    public List<K> servers() {
        return endpoints.stream().map(it -> it.server().key).toList();
    }

    /** Replaces the servers. What is known of a pool that stays is kept. One caller at a time. */
    public void setServers(Map<K, ConnectionPool<C>> pools) {
        Map<ConnectionPool<C>, Member<K, C>> known = new HashMap<>();
        members().forEach(member -> known.put(member.pool, member));
        List<Endpoint<Member<K, C>>> next = new ArrayList<>();
        pools.forEach((key, pool) -> {
            Member<K, C> member = known.get(pool);
            if (member == null) {
                member = new Member<>(key, pool, now());
                pool.addListener(member);
            }
            next.add(member.endpoint);
        });
        endpoints = next;
    }

    /** The server of a lease, if it came from here. */
    @SuppressWarnings("unchecked") // It is this router's, so it has its key type.
    public Optional<K> serverOf(Lease<?> lease) {
        return lease instanceof MemberLease<?, ?> own && own.router.equals(this)
                ? Optional.of((K) own.member.key)
                : Optional.empty();
    }

    public Lease<C> acquire(Duration maxWait) {
        Member<K, C> chosen = choose();
        Lease<C> idle = idleOf(chosen);
        return idle != null
                ? new MemberLease<>(this, chosen, idle)
                : new Borrow<>(this, maxWait).start(chosen).await();
    }

    public CompletableFuture<Lease<C>> acquireAsync(Duration maxWait) {
        Member<K, C> chosen = choose();
        Lease<C> idle = idleOf(chosen);
        return idle != null
                ? CompletableFuture.completedFuture(new MemberLease<>(this, chosen, idle))
                : new Borrow<>(this, maxWait).start(chosen).future();
    }

    public Optional<Lease<C>> tryAcquireIdle() {
        Member<K, C> chosen = choose();
        Lease<C> idle = idleOf(chosen);
        return Optional.ofNullable(idle != null ? new MemberLease<>(this, chosen, idle) : idleOfAny(usable(Set.of())));
    }

    public Optional<Lease<C>> tryAcquire() {
        Member<K, C> chosen = choose();
        Lease<C> idle = idleOf(chosen);
        if (idle != null) {
            return Optional.of(new MemberLease<>(this, chosen, idle));
        }
        if (usable(Set.of()).stream().noneMatch(member -> hasRoom(member) || !member.pool.isAvailable())) {
            return Optional.empty();
        }
        long start = now();
        try {
            return Optional.of(new Borrow<>(this, Duration.ZERO).start(chosen).await());
        } catch (PoolTimeoutException e) {
            if (now() - start >= Durations.nanos(settings.openTimeout())) {
                throw e;
            }
            return Optional.empty(); // Another borrower took the room first.
        }
    }

    /** The counts of all servers together. A borrower that waits for several of them counts once. */
    public PoolStats stats() {
        PoolStats sum =
                PoolStats.sum(members().stream().map(it -> it.pool.stats()).toList());
        synchronized (waiting) {
            return new CombinedStats(sum, waiting.size(), settings.maxTotal().orElse(Integer.MAX_VALUE));
        }
    }

    private Member<K, C> choose() {
        Member<K, C> retry = retriesSeen ? takeRetry() : null;
        return retry != null ? retry : balancer.choose(endpoints, nanoTime).server();
    }

    private @Nullable Lease<C> idleOf(Member<K, C> chosen) {
        if (chosen.endpoint.isEjected()) {
            chosen.startTrial();
            return null;
        }
        return chosen.pool.tryAcquireIdle().orElse(null);
    }

    void expectRetry(Member<K, C> member) {
        retriesSeen = true;
        retryOn.set(member.key);
    }

    private @Nullable Member<K, C> takeRetry() {
        K key = retryOn.get();
        if (key == null) {
            return null;
        }
        retryOn.remove();
        // In order, a retry must not go past a server that has come back.
        List<Member<K, C>> usable = usable(Set.of());
        return usable.stream().filter(it -> it.key.equals(key)).findAny().orElse(null);
    }

    // What a Borrow asks.

    long now() {
        return scheduler.nanoTime();
    }

    List<Endpoint<Member<K, C>>> endpoints() {
        return endpoints;
    }

    List<Member<K, C>> members() {
        List<Member<K, C>> members = new ArrayList<>();
        endpoints.forEach(endpoint -> members.add(endpoint.server()));
        return members;
    }

    /** The servers that are not ejected, or else all of them. In order, it is only the first of those. */
    List<Member<K, C>> usable(Set<Member<K, C>> excluded) {
        List<Member<K, C>> usable = new ArrayList<>();
        List<Member<K, C>> ejected = new ArrayList<>();
        for (Endpoint<Member<K, C>> endpoint : endpoints) {
            Member<K, C> member = endpoint.server();
            if (!member.pool.isAvailable()) {
                member.eject(now());
            }
            if (!excluded.contains(member)) {
                (endpoint.isEjected() ? ejected : usable).add(member);
            }
        }
        if (balancer == Balancer.IN_ORDER && !usable.isEmpty()) {
            return usable.subList(0, 1);
        }
        return usable.isEmpty() ? ejected : usable;
    }

    Member<K, C> chooseAmong(List<Member<K, C>> members) {
        List<Endpoint<Member<K, C>>> candidates = new ArrayList<>();
        members.forEach(member -> candidates.add(member.endpoint));
        return balancer.choose(candidates, nanoTime).server();
    }

    @Nullable
    Lease<C> idleOfAny(List<Member<K, C>> members) {
        for (Member<K, C> member : members) {
            Lease<C> idle = member.pool.tryAcquireIdle().orElse(null);
            if (idle != null) {
                return new MemberLease<>(this, member, idle);
            }
        }
        return null;
    }

    /** Whether a server could serve one more borrower without waiting for a return. */
    boolean hasRoom(Member<K, C> member) {
        // The count of leases is only a hint, but it spares the lock when the server is full.
        if (member.endpoint.inFlight() >= settings.maxActive()) {
            return false;
        }
        PoolStats stats = member.pool.stats();
        return stats.busy() + stats.waiters() < stats.maxActive() && !isAtMaxTotal();
    }

    private boolean isAtMaxTotal() {
        return settings.maxTotal().isPresent()
                && stats().busy() >= settings.maxTotal().getAsInt();
    }

    /** At {@code max-total}, an open closes another server's connection. That pays only until the shares are even. */
    boolean wouldExceedShare(Member<K, C> member) {
        if (settings.maxTotal().isEmpty()) {
            return false;
        }
        int maxTotal = settings.maxTotal().getAsInt();
        PoolStats own = member.pool.stats();
        return own.idle() == 0 && held(own) >= maxTotal / endpoints.size() && held(stats()) >= maxTotal;
    }

    private static int held(PoolStats stats) {
        return stats.idle() + stats.busy() + stats.opening();
    }

    /** Has a borrow reviewed until it leaves. False, and nothing is done, if that would exceed {@code max-waiters}. */
    boolean join(Borrow<K, C> borrow, boolean waitsForReturn) {
        synchronized (waiting) {
            if (waitsForReturn && waitingForReturns >= settings.maxWaiters().orElse(Integer.MAX_VALUE)) {
                return false;
            }
            scheduleReview();
            waiting.add(borrow);
            waitingForReturns += waitsForReturn ? 1 : 0;
            return true;
        }
    }

    void leave(Borrow<K, C> borrow, boolean waitedForReturn) {
        synchronized (waiting) {
            waitingForReturns -= waiting.remove(borrow) && waitedForReturn ? 1 : 0;
        }
    }

    private void scheduleReview() {
        if (!reviewScheduled) {
            scheduler.schedule(this::startReview, REVIEW_NANOS);
            reviewScheduled = true;
        }
    }

    /** The review takes the pools' locks, so it does not run on the timer. */
    private void startReview() {
        synchronized (waiting) {
            reviewScheduled = false;
            if (waiting.isEmpty()) {
                return;
            }
        }
        scheduler.execute(this::review);
    }

    private void review() {
        List<Borrow<K, C>> borrows;
        synchronized (waiting) {
            borrows = List.copyOf(waiting);
        }
        try {
            boolean atMaxTotal = isAtMaxTotal();
            for (Member<K, C> member : members()) {
                PoolStats stats = member.pool.stats();
                member.checkProgress(stats, atMaxTotal || stats.busy() >= stats.maxActive(), now());
            }
            borrows.forEach(Borrow::review);
        } finally {
            synchronized (waiting) {
                if (!waiting.isEmpty()) {
                    scheduleReview();
                }
            }
        }
    }
}
