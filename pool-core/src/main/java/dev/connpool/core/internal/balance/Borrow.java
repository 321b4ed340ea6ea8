package dev.connpool.core.internal.balance;

import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.internal.util.Durations;
import dev.connpool.core.internal.util.Futures;
import dev.connpool.core.internal.util.LeaseFuture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A borrow that found no idle connection on its chosen server. It queues in the plain pools of the eligible servers, takes
 * the first lease and withdraws from the rest, so each pool's own arrival order holds.
 *
 * <ol>
 *   <li>One request, the primary, carries the deadline. The others have none, so a timeout is counted once, and a wait
 *       that another server ended is not counted at all. If the primary's server fails, another takes over.
 *   <li>A server that only has to open or validate a connection gets a head start. Without one, a server whose
 *       connections are not in constant use would lose every race, and never get its share.
 *   <li>A server that lends nothing although it has room is ejected.
 *   <li>A slow server becomes eligible once the borrower has waited as long as that server usually takes.
 * </ol>
 *
 * <p>Its state is guarded by its monitor. Futures are completed outside it, since they run other people's code.
 */
final class Borrow<K, C> {
    private static final long LONGEST_HEAD_START = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long LONGEST_STALL = TimeUnit.SECONDS.toNanos(2);

    private final Router<K, C> router;
    private final long arrivedAt;
    private final Duration maxWait;
    private final long timeout;

    private final List<Request> requests = new ArrayList<>();
    private final Map<Member<K, C>, Throwable> failures = new HashMap<>();
    private final LeaseFuture<C> result = new LeaseFuture<>() {
        @Override
        protected void stopWaiting() {
            withdraw();
        }
    };

    private @Nullable Request primary;
    private long headStartEndsAt;
    private boolean inHeadStart;
    private boolean waitsForReturn;
    private boolean tooManyWaiters;
    private boolean withdrawn;
    private @Nullable Lease<C> lease;
    private @Nullable Throwable failure;

    /** A place in one server's queue. */
    private final class Request {
        final Member<K, C> member;
        final CompletableFuture<Lease<C>> future;
        final long madeAt = router.now();
        boolean watched;

        Request(Member<K, C> member, Duration wait) {
            this.member = member;
            this.future = member.pool.acquireAsync(wait);
        }
    }

    Borrow(Router<K, C> router, Duration maxWait) {
        this.router = router;
        this.arrivedAt = router.now();
        this.maxWait = maxWait;
        this.timeout = Durations.nanos(maxWait.isZero() ? router.settings().openTimeout() : maxWait);
    }

    Borrow<K, C> start(Member<K, C> chosen) {
        advance(() -> begin(chosen), Runnable::run);
        return this;
    }

    /**
     * Blocks until there is an answer. Now and then it looks whether this very thread holds up the opens that it waits for,
     * as a plain pool's borrower does.
     */
    Lease<C> await() {
        for (long pause = Router.REVIEW_NANOS; ; pause *= 2) {
            try {
                return waitsForReturn ? result.get() : result.get(pause, TimeUnit.NANOSECONDS);
            } catch (TimeoutException e) {
                takeOverBlockedOpen();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                // If the answer came first, it stands.
                result.completeExceptionally(
                        new PoolException(router.subject + " was interrupted while waiting for a connection", e));
                Futures.join(result);
                return result.join();
            } catch (ExecutionException e) {
                if (e.getCause() instanceof PoolException refusal) {
                    refusal.fillInStackTrace(); // The borrower's stack says more than a worker's.
                    throw refusal;
                }
                throw new PoolException(router.subject + " could not lend a connection", e.getCause());
            }
        }
    }

    private void takeOverBlockedOpen() {
        List<Request> pending;
        synchronized (this) {
            pending = List.copyOf(requests);
        }
        for (Request request : pending) {
            if (request.future instanceof LeaseFuture<C> waiting && waiting.takeOverBlockedOpen()) {
                return;
            }
        }
    }

    CompletableFuture<Lease<C>> future() {
        return result;
    }

    /** One thread reviews all borrows, so no continuation may run on it. */
    void review() {
        advance(this::judgeServers, router.scheduler::execute);
    }

    /** Takes a step, draws the conclusions, and completes the result if there is an answer. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void advance(Runnable step, Executor completer) {
        List<Request> toWatch = new ArrayList<>();
        boolean answered;
        synchronized (this) {
            if (withdrawn || isAnswered()) {
                return;
            }
            try {
                step.run();
                collectAnswers();
                while (!isAnswered() && makeRequest()) {
                    collectAnswers();
                }
            } catch (RuntimeException | Error e) {
                failure = e;
            }
            answered = isAnswered();
            for (Request request : requests) {
                if (!answered && !request.watched) {
                    request.watched = true;
                    toWatch.add(request);
                }
            }
        }
        if (answered) {
            completer.execute(this::complete);
        }
        toWatch.forEach(request -> request.future.whenComplete((lent, failed) -> advance(() -> {}, completer)));
    }

    private boolean isAnswered() {
        return lease != null || failure != null;
    }

    private void complete() {
        if (lease != null) {
            result.deliver(lease);
        } else {
            result.completeExceptionally(Objects.requireNonNull(failure));
        }
    }

    private void begin(Member<K, C> chosen) {
        List<Member<K, C>> usable = router.usable(failures.keySet());
        boolean suitable = usable.contains(chosen) && !chosen.endpoint.isEjected();
        Member<K, C> preferred = suitable ? chosen : router.chooseAmong(usable);
        boolean hasRoom = router.hasRoom(preferred);
        if (!hasRoom || router.wouldExceedShare(preferred)) {
            List<Member<K, C>> eligible = new ArrayList<>(usable);
            eligible.removeIf(member -> !isEligible(member));
            lease = router.idleOfAny(eligible);
            if (lease != null) {
                return;
            }
            eligible.removeIf(member -> !router.hasRoom(member));
            hasRoom = !eligible.isEmpty();
            preferred = hasRoom ? router.chooseAmong(eligible) : preferred;
        }
        waitsForReturn = !hasRoom && !maxWait.isZero();
        if (!router.join(this, waitsForReturn)) {
            // A borrow that may not wait is refused and counted by the server's own pool, unless it can be served.
            tooManyWaiters = true;
            waitsForReturn = false;
            router.join(this, false);
            preferred = preferWithRoom(usable);
        }
        long headStart = headStart(usable);
        inHeadStart = hasRoom
                && !preferred.endpoint.isEjected()
                && usable.size() > 1
                && headStart + Router.REVIEW_NANOS <= timeout / 2;
        headStartEndsAt = arrivedAt + headStart;
        makePrimary(preferred);
    }

    /** An open or a validation takes about as long as a call or two on a server that is well. */
    private static long headStart(List<? extends Member<?, ?>> members) {
        long quickest = Long.MAX_VALUE;
        for (Member<?, ?> member : members) {
            quickest = Math.min(quickest, member.endpoint.minLatency());
        }
        return Math.max(Router.REVIEW_NANOS, 2 * Math.min(quickest, LONGEST_HEAD_START / 2));
    }

    private boolean mayWait() {
        return !maxWait.isZero() && !tooManyWaiters;
    }

    private boolean isEligible(Member<K, C> member) {
        return !mayWait()
                || !Balancer.isSlow(member.endpoint, router.endpoints())
                || router.now() - arrivedAt >= Math.min(timeout / 2, member.endpoint.minLatency());
    }

    private Member<K, C> preferWithRoom(List<Member<K, C>> members) {
        List<Member<K, C>> withRoom = members.stream().filter(router::hasRoom).toList();
        return router.chooseAmong(withRoom.isEmpty() ? members : withRoom);
    }

    private void makePrimary(Member<K, C> member) {
        long now = router.now();
        Duration left = requests.isEmpty() && failures.isEmpty()
                ? maxWait
                : Duration.ofNanos(Math.max(1, arrivedAt + timeout - now));
        Request request = new Request(member, mayWait() ? left : Duration.ZERO);
        requests.add(request);
        primary = request;
        // A borrower that waits is load too. Otherwise a burst would choose the same server over and over.
        member.endpoint.begin();
    }

    private void dropPrimary() {
        if (primary != null) {
            primary.member.endpoint.end();
            primary = null;
        }
        inHeadStart = false;
    }

    /** Queues at one more server, if there is one that it should. */
    private boolean makeRequest() {
        List<Member<K, C>> usable = router.usable(failures.keySet());
        if (primary == null) {
            if (usable.isEmpty()) {
                failure = noServer();
                return false;
            }
            makePrimary(mayWait() ? router.chooseAmong(usable) : preferWithRoom(usable));
            return true;
        }
        boolean primaryEjected = primary.member.endpoint.isEjected();
        for (Member<K, C> member : usable) {
            boolean wanted = mayWait()
                    ? isEligible(member) && !(inHeadStart && router.hasRoom(member))
                    : primaryEjected && router.hasRoom(member);
            if (wanted && !isQueuedAt(member)) {
                requests.add(new Request(member, mayWait() ? Member.UNTIL_WITHDRAWN : Duration.ZERO));
                return true;
            }
        }
        return false;
    }

    private boolean isQueuedAt(Member<K, C> member) {
        for (Request request : requests) {
            if (request.member.equals(member)) {
                return true;
            }
        }
        return false;
    }

    private void collectAnswers() {
        Throwable timedOut = null;
        for (int i = 0; i < requests.size() && lease == null; ) {
            Request request = requests.get(i);
            if (!request.future.isDone()) {
                i++;
                continue;
            }
            requests.remove(i);
            boolean wasPrimary = request.equals(primary);
            if (wasPrimary) {
                dropPrimary();
            }
            try {
                lease = new MemberLease<>(router, request.member, request.future.join());
            } catch (CompletionException e) {
                Throwable cause = Objects.requireNonNull(e.getCause());
                if (wasPrimary && cause instanceof PoolTimeoutException) {
                    timedOut = cause;
                }
                failures.put(request.member, cause);
            }
        }
        if (lease == null && timedOut != null) {
            failure = timeoutException(timedOut);
        }
    }

    /** Forgives the servers that have come back, and ejects those that have stalled. */
    private void judgeServers() {
        failures.keySet().removeIf(member -> mayWait() && member.pool.isAvailable());
        long now = router.now();
        boolean headStartIsOver = inHeadStart && now - headStartEndsAt >= 0;
        inHeadStart &= !headStartIsOver;
        long patience = headStartIsOver ? 1 : Math.min(timeout / 2, LONGEST_STALL);
        for (Request request : requests) {
            boolean judged = !headStartIsOver || request.equals(primary);
            if (judged && Math.min(now - request.madeAt, request.member.stalledFor(now)) >= patience) {
                request.member.eject(now);
            }
        }
    }

    private void withdraw() {
        List<Request> pending;
        synchronized (this) {
            if (withdrawn) {
                return;
            }
            withdrawn = true;
            dropPrimary();
            router.leave(this, waitsForReturn);
            pending = List.copyOf(requests);
            requests.clear();
        }
        for (Request request : pending) {
            // Completing it gives up the borrow as cancelling would, without the cost of an exception.
            if (!request.future.complete(null) && !request.future.isCompletedExceptionally()) {
                request.future.join().close();
            }
        }
    }

    private Throwable timeoutException(Throwable ofServer) {
        if (tooManyWaiters) {
            return new PoolTimeoutException(
                    router.subject + " has reached max-waiters, "
                            + router.settings().maxWaiters().orElse(0) + ". Raise max-waiters or max-active",
                    ofServer.getCause());
        }
        return new PoolTimeoutException(
                router.subject + " had no connection from any server within " + Durations.text(maxWait) + ". "
                        + ofServer.getMessage(),
                ofServer.getCause());
    }

    private Throwable noServer() {
        List<Throwable> causes = router.members().stream()
                .map(failures::get)
                .filter(Objects::nonNull)
                .toList();
        for (Throwable cause : causes) {
            if (!(cause instanceof PoolUnavailableException)) {
                return cause;
            }
        }
        return new PoolUnavailableException(
                router.subject + " cannot reach any of its servers. "
                        + causes.stream().map(Throwable::getMessage).collect(Collectors.joining("; ")),
                causes.isEmpty() ? null : causes.get(0).getCause());
    }
}
