package dev.connpool.core.internal;

import static dev.connpool.core.internal.Durations.nanos;

import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.internal.HolderWatch.Finding;
import dev.connpool.core.internal.WaitQueue.Place;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One borrower's wait for several servers. It takes a place in the queue of each server that it would accept, and the first
 * to free a connection serves it. So each pool's arrival order holds. Where it stands follows from four rules:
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
 * <p>{@link #takePlaces} applies them: on arrival, after a refusal, when a server changes, and when a rule's time has come.
 */
final class ServerWait<K, C> extends Waiter<C> {
    private static final long LONGEST_STALL_OF_A_PRIMARY = TimeUnit.SECONDS.toNanos(2);

    private final ServerList<K, C> list;
    private final @Nullable Server<K, C> chosen;

    /** The list at the last review. */
    private List<Server<K, C>> servers;

    private long headStartEndsAt = arrivedAt;

    ServerWait(ServerList<K, C> list, @Nullable Server<K, C> chosen, Duration maxWait) {
        super(list.servers().get(0).state, maxWait);
        this.list = list;
        this.chosen = chosen;
        servers = list.servers();
        outageLimit = list.failFast ? 0 : outageLimit;
    }

    @Override
    void join() {
        state.limit.waits.add(this);
        takePlaces();
    }

    @Override
    void refusedAt(Place<C> place, AcquireFailure why) {
        reviewLater();
    }

    void reviewLater() {
        state.lock.later(() -> state.update(this::review));
    }

    @Override
    void end(@Nullable Place<C> answering) {
        super.end(answering);
        state.limit.waits.remove(this);
    }

    @Override
    void review() {
        super.review();
        if (abandoned && !isAnswered()) {
            fail(AcquireFailure.CANCELLED);
        } else if (!isAnswered()) {
            takePlaces();
        }
    }

    private void takePlaces() {
        long now = state.now;
        servers = list.servers();
        List<Server<K, C>> candidates = candidates();
        boolean primaryOnly =
                list.policy == Policy.IN_ORDER && candidates.size() > 1 && candidates.get(0).state.available;
        List<Server<K, C>> accepted = primaryOnly ? candidates.subList(0, 1) : candidates;
        // A server that is down or ejected counts, since it may come back.
        poolsThatCouldServe = primaryOnly ? 1 : servers.size();
        for (Place<C> place : filter(places, it -> it.queued && !isAmong(accepted, it))) {
            places.remove(place);
            leave(place);
        }
        for (Server<K, C> server : candidates) {
            if (candidates.size() > 1 && isQueuedAt(server) && server.isUsable() && stallLeft(server, now) <= 0) {
                server.eject(); // Rule 4. Every waiter is then reviewed again.
                return;
            }
        }
        queueAt(filter(wanted(accepted, now), server -> placeAt(server) == null));
        if (primaryOnly && accepted.get(0).isUsable()) {
            // It holds back from the standbys for good, so it must notice if the primary stalls.
            Server<K, C> primary = accepted.get(0);
            long left = stallLeft(primary, now);
            reviewAt(now + (primary.state.stalledFor(now) > 0 ? left : Math.max(left, now - arrivedAt)));
        }
    }

    /** Rule 1. A server that is down or closed and has refused the borrower is no candidate, unless it is back. */
    private List<Server<K, C>> candidates() {
        places.removeIf(place -> place.refusal != null
                && (!isAmong(servers, place)
                        || (place.refusal == AcquireFailure.UNAVAILABLE && !noWait && place.pool.available)));
        List<Server<K, C>> left = filter(servers, server -> {
            Place<C> place = placeAt(server);
            return place == null || place.refusal == null || place.refusal.isExhaustion();
        });
        List<Server<K, C>> usable = filter(left, Server::checkUsable);
        List<Server<K, C>> up = usable.isEmpty() ? filter(left, server -> server.state.available) : usable;
        return up.isEmpty() ? left : up;
    }

    /** Rules 2 and 3. */
    private List<Server<K, C>> wanted(List<Server<K, C>> candidates, long now) {
        if (isQueued() && now - headStartEndsAt < 0) {
            reviewAt(headStartEndsAt);
            return List.of();
        }
        headStartEndsAt = now;
        long quickest = ServerChoice.quickest(candidates);
        List<Server<K, C>> eligible = new ArrayList<>();
        for (Server<K, C> server : candidates) {
            long eligibleAt = arrivedAt + Math.min(nanos(timeout) / 2, server.latency);
            if (noWait || !ServerChoice.isSlow(server, quickest) || now - eligibleAt >= 0) {
                eligible.add(server);
            } else {
                reviewAt(eligibleAt);
            }
        }
        if (eligible.isEmpty()) {
            eligible.addAll(candidates); // The quickest has just turned slow too.
        }
        Predicate<Server<K, C>> hasRoom = server -> placeAt(server) == null && server.hasRoom(servers);
        if (!isQueued()) {
            Server<K, C> first = chosen != null && candidates.contains(chosen) && hasRoom.test(chosen)
                    ? chosen
                    : ServerChoice.choose(filter(eligible, hasRoom), list.policy);
            if (first != null) {
                if (servers.size() > 1) {
                    headStartEndsAt = now + patience(first);
                    reviewAt(headStartEndsAt);
                }
                return List.of(first);
            }
        }
        // A pool that is down or closed says so itself.
        return noWait ? filter(eligible, hasRoom.or(server -> !server.state.available)) : eligible;
    }

    /** Fails the borrower if that leaves it in no queue. */
    private void queueAt(List<Server<K, C>> wanted) {
        if (wanted.isEmpty() && !isQueued()) {
            boolean anyUp = noWait && servers.stream().anyMatch(it -> placeAt(it) == null && it.state.available);
            fail(places.stream()
                    .map(place -> anyUp ? AcquireFailure.ALL_IN_USE : Objects.requireNonNull(place.refusal))
                    .max(Comparator.naturalOrder())
                    .orElse(AcquireFailure.ALL_IN_USE));
        }
        boolean oneOfSeveral = isQueued() || wanted.size() > 1;
        for (int i = 0; i < wanted.size() && !isAnswered(); i++) {
            PoolState<C> pool = wanted.get(i).state;
            pool.update(() -> takePlace(pool, oneOfSeveral));
        }
    }

    /** How much longer a server may lend nothing. */
    private long stallLeft(Server<K, C> server, long now) {
        return patience(server) - server.state.stalledFor(now);
    }

    /** Leaving a primary costs more than leaving one of several equals. A server not yet timed is taken to be like the rest. */
    private long patience(Server<K, C> server) {
        long usual = server.state.supply.usualCall();
        if (usual == 0) {
            usual = servers.stream()
                    .mapToLong(it -> it.state.supply.usualCall())
                    .reduce(0, Math::max);
        }
        long openTimeout = nanos(state.settings.openTimeout());
        long maxWait = nanos(timeout);
        return list.policy == Policy.IN_ORDER
                ? Math.max(
                        SupplyPolicy.patience(usual, openTimeout, maxWait),
                        Math.min(LONGEST_STALL_OF_A_PRIMARY, maxWait / 2))
                : SupplyPolicy.patience(usual, openTimeout / 5, maxWait);
    }

    // The outcome.

    Server<K, C> server() {
        return filter(servers, server -> server.state.equals(servedBy)).get(0);
    }

    @Override
    SlotLease<C> leaseOfFuture(Slot<C> taken) {
        return new BalancedLease<>(list, server(), taken, null);
    }

    /** One server describes the failure and counts it, unless all were down. */
    @Override
    PoolException exception(@Nullable Finding finding) {
        String subject = Log.oneLine("Pool '" + servers.get(0).pool.name() + "'");
        PoolException first = super.exception(finding);
        if (failure == AcquireFailure.UNAVAILABLE) {
            String each = pools().stream()
                    .map(pool -> AcquireFailure.UNAVAILABLE.report(pool, timeout, null))
                    .map(Throwable::getMessage)
                    .collect(Collectors.joining("; "));
            return new PoolUnavailableException(
                    subject + " cannot reach any of its servers. " + each, first.getCause());
        }
        String late = " had no connection from any server within " + Durations.text(timeout) + ". ";
        return failure == AcquireFailure.TIMED_OUT
                ? new PoolTimeoutException(subject + late + first.getMessage(), first.getCause())
                : first;
    }

    private boolean isQueued() {
        return !places.isEmpty() && places.stream().anyMatch(place -> place.queued);
    }

    private @Nullable Place<C> placeAt(Server<K, C> server) {
        for (Place<C> place : places) {
            if (place.pool.equals(server.state)) {
                return place;
            }
        }
        return null;
    }

    private boolean isAmong(List<Server<K, C>> some, Place<C> place) {
        return some.stream().anyMatch(server -> server.state.equals(place.pool));
    }

    private boolean isQueuedAt(Server<K, C> server) {
        Place<C> place = placeAt(server);
        return place != null && place.queued;
    }

    /** Not a stream: every borrower that waits does this several times under the lock of all the servers. */
    private static <T> List<T> filter(List<T> all, Predicate<T> test) {
        List<T> passed = new ArrayList<>(all);
        passed.removeIf(test.negate());
        return passed;
    }
}
