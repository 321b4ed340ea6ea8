package dev.connpool.core.internal;

import static dev.connpool.core.internal.util.Durations.earlier;
import static dev.connpool.core.internal.util.Durations.nanos;

import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.internal.HolderWatch.Finding;
import dev.connpool.core.internal.holders.Stack;
import dev.connpool.core.internal.util.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One borrower's wait for several servers. It takes a place in the queue of each server that it would accept, and the first
 * pool to claim it serves it. So each pool's arrival order holds. Where it stands follows from four rules:
 *
 * <ol>
 *   <li>The candidates are the usable servers; failing those, the ejected ones; failing those, the ones that are down. In
 *       order, the first candidate that is up is the only one.
 *   <li>A candidate with room gets a head start, as long as an open should take, so that one borrower causes one open.
 *   <li>After that, or if none has room, it queues at all candidates. One that is much slower than the others is left out
 *       until the borrower has waited as long as that server takes.
 *   <li>A server that has room yet lends nothing is ejected.
 * </ol>
 *
 * <p>{@link #advance} applies them. It is due when the borrower is woken, or at {@link #lookAgainAt}.
 */
final class ServerWait<K, C> {
    private static final long LONGEST_STALL_OF_A_PRIMARY = TimeUnit.SECONDS.toNanos(2);

    final long arrivedAt;
    final Runnable wake;

    private final Router<K, C> router;
    private final Supplier<List<Server<K, C>>> source;
    private final Policy policy;
    private final Duration maxWait;
    private final PoolSettings settings;
    private final long timeout;
    private final @Nullable Server<K, C> chosen;
    private final @Nullable Thread thread;
    private final @Nullable Stack siteOfFuture;
    private final AtomicBoolean claimed = new AtomicBoolean();

    /** Those that it holds, and those that were refused. */
    private final List<Place> places = new ArrayList<>();

    private List<Server<K, C>> servers;
    private long headStartEndsAt;
    private long lookAgainAt;
    private boolean needsReturn;
    private @Nullable AcquireFailure ending;
    private @Nullable Finding finding;

    /** A server that is down or ejected counts, since it may come back, unless a primary goes before it. */
    private volatile int serversThatCouldServe;

    private final class Place extends Waiter<C> {
        final Server<K, C> server;

        /** Its failure when the rules were last applied, which must see one state throughout. */
        @Nullable
        AcquireFailure refusal;

        Place(Server<K, C> server, boolean oneOfSeveral) {
            super(ServerWait.this.arrivedAt, maxWait, settings.openTimeout(), ServerWait.this.thread);
            this.server = server;
            this.hasOtherServers = oneOfSeveral;
            this.limitedElsewhere = true;
            this.outageLimit = router.waitsOutOutages ? outageLimit : 0;
            this.site = siteOfFuture;
        }

        /** At {@code max-total} only a borrower's one place makes other pools give way, so this pool would never open. */
        boolean isHopeless() {
            return hasOtherServers && server.connections() == 0 && server.pool.state.isAtSharedLimit();
        }

        @Override
        int poolsThatCouldServe() {
            return serversThatCouldServe;
        }

        @Override
        boolean claim() {
            return claimed.compareAndSet(false, true);
        }

        @Override
        void wake() {
            wake.run();
        }
    }

    /** {@code wake} has the borrower call {@link #advance} soon. It must not block. A future has no {@code thread}. */
    ServerWait(
            Router<K, C> router,
            Supplier<List<Server<K, C>>> source,
            Policy policy,
            Duration maxWait,
            @Nullable Server<K, C> chosen,
            @Nullable Thread thread,
            Runnable wake) {
        this.router = router;
        this.source = source;
        this.policy = policy;
        this.maxWait = maxWait;
        this.chosen = chosen;
        this.wake = wake;
        this.servers = source.get();
        this.settings = servers.get(0).pool.settings();
        this.timeout = nanos(maxWait.isZero() ? settings.openTimeout() : maxWait);
        this.arrivedAt = router.now();
        this.headStartEndsAt = arrivedAt;
        this.thread = thread;
        this.siteOfFuture = thread == null ? servers.get(0).pool.recordSiteOfFuture(arrivedAt) : null;
    }

    /** Applies the rules, and says whether the wait has ended. */
    synchronized boolean advance() {
        if (ending == null && places.isEmpty()) {
            router.join(this); // Before the servers are looked at, so that no change is missed.
        }
        while (ending == null) {
            long now = router.now();
            if (claimed.get()) {
                end(AcquireFailure.CANCELLED);
            } else if (!places.isEmpty() && now - arrivedAt >= timeout) {
                finding = explain();
                end(AcquireFailure.TIMED_OUT);
            } else if (takePlaces(now) && !claimed.get()) {
                return false;
            }
        }
        return true;
    }

    /** True if the borrower is now queued where it should be, and false if the rules must be applied again. */
    private boolean takePlaces(long now) {
        servers = source.get();
        lookAgainAt = arrivedAt + timeout;
        List<Server<K, C>> candidates = candidates();
        if (candidates.size() > 1 && ejectStalled(now)) {
            return false;
        }
        boolean primaryOnly = policy == Policy.IN_ORDER
                && candidates.size() > 1
                && candidates.get(0).pool.isAvailable();
        List<Server<K, C>> accepted = primaryOnly ? candidates.subList(0, 1) : candidates;
        serversThatCouldServe = primaryOnly ? 1 : servers.size();
        filter(places, place -> !place.isAnswered() && (!accepted.contains(place.server) || place.isHopeless()))
                .forEach(this::leave);
        List<Server<K, C>> wanted = filter(wanted(accepted, now), server -> placeAt(server) == null);
        if (!isQueued()) {
            AcquireFailure refusal = candidates.isEmpty() ? AcquireFailure.UNAVAILABLE : refusal(wanted);
            if (refusal != null) {
                end(refusal);
                return false;
            }
        }
        boolean oneOfSeveral = isQueued() || wanted.size() > 1;
        for (Server<K, C> server : wanted) {
            Place place = new Place(server, oneOfSeveral);
            places.add(place);
            server.pool.state.enqueue(place);
            if (place.isAnswered()) {
                return false;
            }
        }
        if (primaryOnly && accepted.get(0).isUsable()) {
            // It holds back from the standbys for good, so it must notice if the primary stalls.
            long stalled = accepted.get(0).pool.state.stalledFor(now);
            long patience = patience(accepted.get(0));
            lookAgainAt = earlier(
                    lookAgainAt, now + (stalled > 0 ? patience - stalled : Math.max(patience, now - arrivedAt)));
        } else if (servers.size() > 1 && now - headStartEndsAt < 0) {
            lookAgainAt = earlier(lookAgainAt, headStartEndsAt);
        }
        return true;
    }

    /** Rule 1. A server that has refused the borrower is no candidate, unless it was down and is back. */
    private List<Server<K, C>> candidates() {
        places.forEach(place -> place.refusal = place.failure);
        places.removeIf(place -> place.refusal != null && !servers.contains(place.server));
        places.removeIf(place ->
                place.refusal == AcquireFailure.UNAVAILABLE && !maxWait.isZero() && place.server.pool.isAvailable());
        List<Server<K, C>> left = filter(servers, server -> {
            Place place = placeAt(server);
            return place == null || place.refusal == null || place.refusal == AcquireFailure.ALL_IN_USE;
        });
        List<Server<K, C>> usable = filter(left, Server::checkUsable);
        List<Server<K, C>> up = usable.isEmpty() ? filter(left, server -> server.pool.isAvailable()) : usable;
        return up.isEmpty() ? left : up;
    }

    /** Rules 2 and 3. */
    private List<Server<K, C>> wanted(List<Server<K, C>> candidates, long now) {
        if (isQueued() && now - headStartEndsAt < 0) {
            return List.of();
        }
        headStartEndsAt = now;
        long quickest = ServerChoice.quickest(candidates);
        List<Server<K, C>> eligible = new ArrayList<>();
        for (Server<K, C> server : candidates) {
            boolean slow = !maxWait.isZero() && ServerChoice.isSlow(server, quickest);
            long eligibleAt = slow ? arrivedAt + Math.min(timeout / 2, server.latency()) : now;
            if (now - eligibleAt >= 0) {
                eligible.add(server);
            } else {
                lookAgainAt = earlier(lookAgainAt, eligibleAt);
            }
        }
        if (eligible.isEmpty()) {
            eligible.addAll(candidates); // The quickest has just turned slow too.
        }
        Predicate<Server<K, C>> hasRoom = server -> placeAt(server) == null && server.hasRoom(servers);
        List<Server<K, C>> withRoom = filter(eligible, hasRoom);
        if (!isQueued()) {
            Server<K, C> first = chosen != null && candidates.contains(chosen) && hasRoom.test(chosen)
                    ? chosen
                    : withRoom.isEmpty() ? null : ServerChoice.choose(withRoom, policy);
            if (first != null) {
                headStartEndsAt = now + patience(first);
                return List.of(first);
            }
        }
        if (maxWait.isZero()) {
            // A pool that is down or closed says so itself.
            return filter(eligible, hasRoom.or(server -> !server.pool.isAvailable()));
        }
        List<Server<K, C>> canServe = filter(eligible, it -> it.connections() > 0 || !it.pool.state.isAtSharedLimit());
        return canServe.isEmpty() && !isQueued() ? eligible.stream().limit(1).toList() : canServe;
    }

    /** Why a borrower that is not queued yet may not queue at these servers, if it may not. */
    private @Nullable AcquireFailure refusal(List<Server<K, C>> wanted) {
        if (wanted.isEmpty()) {
            return AcquireFailure.ALL_IN_USE;
        }
        if (needsReturn || maxWait.isZero() || wanted.stream().anyMatch(server -> server.hasRoom(servers))) {
            return null;
        }
        needsReturn = router.tryCount(settings.maxWaiters().orElse(Integer.MAX_VALUE));
        return needsReturn ? null : AcquireFailure.TOO_MANY_WAITERS;
    }

    /** Rule 4. True if it has ejected a server. */
    private boolean ejectStalled(long now) {
        for (Place place : places) {
            Server<K, C> server = place.server;
            if (!place.isAnswered() && server.isUsable() && server.pool.state.stalledFor(now) >= patience(server)) {
                server.eject();
                return true;
            }
        }
        return false;
    }

    /** Leaving a primary costs more than leaving one of several equals. A server not yet timed is taken to be like the rest. */
    private long patience(Server<K, C> server) {
        long usual = server.pool.state.supply.usualCall();
        if (usual == 0) {
            usual = servers.stream()
                    .mapToLong(it -> it.pool.state.supply.usualCall())
                    .max()
                    .orElse(0);
        }
        long openTimeout = nanos(settings.openTimeout());
        return policy == Policy.IN_ORDER
                ? Math.max(
                        SupplyPolicy.patience(usual, openTimeout, timeout),
                        Math.min(LONGEST_STALL_OF_A_PRIMARY, timeout / 2))
                : SupplyPolicy.patience(usual, openTimeout / 5, timeout);
    }

    private void leave(Place place) {
        place.server.pool.state.withdraw(place, AcquireFailure.CANCELLED);
        if (place.slot == null) {
            places.remove(place);
        }
    }

    /** Gives up every place. If a pool has just claimed the borrower, it is served all the same. */
    synchronized void end(AcquireFailure why) {
        if (ending == null) {
            ending = why;
            claimed.set(true);
            router.leave(this, needsReturn);
            filter(places, place -> !place.isAnswered()).forEach(place -> place.server.pool.state.withdraw(place, why));
        }
    }

    /** Only for the thread that waits. */
    synchronized void endIfDeadlocked() {
        List<HolderWatch<C>> pools = poolsWaitedAt();
        finding = pools.get(0).findDeadlock(pools);
        if (finding != null) {
            end(AcquireFailure.DEADLOCK);
        }
    }

    private Finding explain() {
        List<HolderWatch<C>> pools = poolsWaitedAt();
        return pools.get(0).explain(pools, arrivedAt);
    }

    /** All of the servers' pools, if it is queued at none. */
    private List<HolderWatch<C>> poolsWaitedAt() {
        List<Server<K, C>> queuedAt = places.stream()
                .filter(place -> !place.isAnswered())
                .map(place -> place.server)
                .toList();
        return (queuedAt.isEmpty() ? servers : queuedAt)
                .stream().map(server -> server.pool.state.holders).toList();
    }

    /** After an {@link Error}: the pools take back whatever they gave. */
    void abandon() {
        for (int i = 0; i < places.size(); i++) {
            places.get(i).abandoned = true;
            places.get(i).server.pool.state.needsRepair = true;
        }
        router.leave(this, needsReturn);
    }

    /** See {@link Supply#takeOverBlockedOpen}. Only for the thread that drives this wait. */
    void takeOverBlockedOpen() {
        long left = arrivedAt + timeout - router.now();
        boolean unused = places.stream().anyMatch(place -> place.server.pool.state.supply.takeOverBlockedOpen(left));
    }

    long lookAgainAt() {
        return lookAgainAt;
    }

    /** Whether no server had room when it arrived. */
    boolean needsReturn() {
        return needsReturn;
    }

    // The outcome, once the wait has ended.

    /** Whether its borrower has left, and so wants no answer. */
    boolean wasGivenUp() {
        return ending == AcquireFailure.CANCELLED && !isServed();
    }

    private boolean isServed() {
        return places.stream().anyMatch(place -> place.slot != null);
    }

    boolean foundAllInUse() {
        return ending == AcquireFailure.ALL_IN_USE && !isServed();
    }

    /** Takes the lease, which {@code wrap} may decorate, or throws why there is none. Call it once. */
    BalancedLease<K, C> lease(BiFunction<Lease<C>, ConnectionPool<C>, Lease<C>> wrap) {
        for (Place place : places) {
            if (place.slot != null) {
                DefaultPool<C> pool = place.server.pool;
                return new BalancedLease<>(wrap.apply(pool.leaseOf(place), pool), place.server, servers, policy);
            }
        }
        throw failure(Objects.requireNonNull(ending));
    }

    /** One server describes the failure and counts it, unless all were down. */
    private PoolException failure(AcquireFailure why) {
        Duration waited = Duration.ofNanos(timeout);
        List<Place> notDown = filter(places, place -> place.failure != AcquireFailure.UNAVAILABLE);
        if (notDown.isEmpty() && (why == AcquireFailure.UNAVAILABLE || why == AcquireFailure.TIMED_OUT)) {
            List<PoolException> all = places.stream()
                    .map(place -> place.server.pool.failure(AcquireFailure.UNAVAILABLE, waited, null))
                    .toList();
            return new PoolUnavailableException(
                    router.subject + " cannot reach any of its servers. "
                            + all.stream().map(Throwable::getMessage).collect(Collectors.joining("; ")),
                    all.get(0).getCause());
        }
        if (why == AcquireFailure.UNAVAILABLE) {
            return notDown.get(0).server.pool.failure(AcquireFailure.CLOSED, waited, null);
        }
        Server<K, C> server = notDown.stream()
                .filter(place -> place.failure == why)
                .map(place -> place.server)
                .findFirst()
                .orElse(servers.get(0));
        PoolException failure =
                server.pool.failure(why, waited, finding == null && why.isExhaustion() ? explain() : finding);
        return why != AcquireFailure.TIMED_OUT
                ? failure
                : new PoolTimeoutException(
                        router.subject + " had no connection from any server within " + Durations.text(waited) + ". "
                                + failure.getMessage(),
                        failure.getCause());
    }

    private boolean isQueued() {
        return places.stream().anyMatch(place -> place.refusal == null);
    }

    private @Nullable Place placeAt(Server<K, C> server) {
        for (Place place : places) {
            if (place.server.equals(server)) {
                return place;
            }
        }
        return null;
    }

    private static <T> List<T> filter(List<T> all, Predicate<T> test) {
        List<T> passed = new ArrayList<>(all);
        passed.removeIf(test.negate());
        return passed;
    }
}
