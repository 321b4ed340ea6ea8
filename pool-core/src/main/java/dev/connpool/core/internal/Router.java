package dev.connpool.core.internal;

import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerLease;
import dev.connpool.core.internal.util.Durations;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Borrows from one of several servers. If the chosen server has an idle connection, that is all there is to it. Otherwise
 * a {@link ServerWait} queues the borrower, and this class drives it, on the borrower's thread or for its future.
 *
 * <p>The list of servers comes as a supplier, since it may change while a borrower waits.
 */
public final class Router<K, C> {
    final String subject;
    final Scheduler scheduler;

    /** False if the borrowers have somewhere else to go when every server is down. */
    public volatile boolean waitsOutOutages = true;

    private final Completions completions;

    /** In arrival order. It guards itself and the next field. */
    private final Set<ServerWait<K, C>> waiting = new LinkedHashSet<>();

    private int waitingForReturns;

    /** {@code subject} begins its messages. */
    public Router(String subject, Scheduler scheduler) {
        this.subject = subject;
        this.scheduler = scheduler;
        this.completions = new Completions(scheduler);
    }

    /** The usable servers that are not far slower than the quickest. */
    public static <K, C> List<Server<K, C>> responsive(List<Server<K, C>> servers) {
        long quickest = ServerChoice.quickest(servers);
        return servers.stream()
                .filter(server -> server.checkUsable() && !ServerChoice.isSlow(server, quickest))
                .toList();
    }

    /** The server of a lease, if it came from here. */
    @SuppressWarnings("unchecked") // It is this router's, so it has its key type.
    public Optional<K> serverOf(Lease<?> lease) {
        return lease instanceof BalancedLease<?, ?> own && own.server.router.equals(this)
                ? Optional.of((K) own.server())
                : Optional.empty();
    }

    /** The borrowers that wait, each counted once. */
    public int waiters() {
        synchronized (waiting) {
            return waiting.size();
        }
    }

    public ServerLease<K, C> acquire(Supplier<List<Server<K, C>>> source, Policy policy, Duration maxWait) {
        List<Server<K, C>> servers = source.get();
        Server<K, C> chosen = ServerChoice.choose(servers, policy);
        Server<K, C> server = chosen;
        Lease<C> lease = chosen == null ? null : chosen.pool.tryAcquireIdle().orElse(null);
        if (server == null || lease == null) {
            BalancedLease<K, C> found = acquireSlowly(source, policy, maxWait, chosen);
            server = found.server;
            lease = found.delegate();
        }
        // At one site, so that the JIT can remove the object.
        return new BalancedLease<>(lease, server, servers, policy);
    }

    private BalancedLease<K, C> acquireSlowly(
            Supplier<List<Server<K, C>>> source, Policy policy, Duration maxWait, @Nullable Server<K, C> chosen) {
        BalancedLease<K, C> idle = idleOf(source.get(), policy, chosen, false);
        return idle != null ? idle : await(source, policy, maxWait, chosen).lease((lease, pool) -> lease);
    }

    /** Null if every connection is in use. */
    public @Nullable ServerLease<K, C> tryAcquire(Supplier<List<Server<K, C>>> source, Policy policy) {
        List<Server<K, C>> servers = source.get();
        Server<K, C> chosen = ServerChoice.choose(servers, policy);
        BalancedLease<K, C> idle = idleOf(servers, policy, chosen, false);
        if (idle != null) {
            return idle;
        }
        ServerWait<K, C> wait = await(source, policy, Duration.ZERO, chosen);
        return wait.foundAllInUse() ? null : wait.lease((lease, pool) -> lease);
    }

    public @Nullable ServerLease<K, C> tryAcquireIdle(List<Server<K, C>> servers, Policy policy) {
        return idleOf(servers, policy, ServerChoice.choose(servers, policy), true);
    }

    /** {@code as} gives the lease the type that the future has. */
    public <L extends Lease<C>> CompletableFuture<L> acquireAsync(
            Supplier<List<Server<K, C>>> source, Policy policy, Duration maxWait, Function<ServerLease<K, C>, L> as) {
        List<Server<K, C>> servers = source.get();
        Server<K, C> chosen = ServerChoice.choose(servers, policy);
        // As in a plain pool, continuations that borrow again must not nest.
        boolean mustQueue = Completions.isRunningOnThisThread() && waiters() > 0;
        BalancedLease<K, C> idle = mustQueue ? null : idleOf(servers, policy, chosen, false);
        if (idle != null) {
            ((SlotLease<C>) idle.delegate()).forgetThread();
            return LeaseFuture.completed(
                    idle.delegate(),
                    idle.server.pool,
                    lease -> as.apply(new BalancedLease<>(lease, idle.server, servers, policy)));
        }
        FutureBorrow<L> future = new FutureBorrow<>(source, policy, maxWait, chosen, as);
        future.advance();
        return future;
    }

    /**
     * Unless {@code any} will do, a chosen server that has room is waited for. Otherwise one whose connections are not in
     * constant use, and so need validating, would never get its share.
     */
    private @Nullable BalancedLease<K, C> idleOf(
            List<Server<K, C>> servers, Policy policy, @Nullable Server<K, C> chosen, boolean any) {
        if (chosen == null) {
            return null;
        }
        Lease<C> lease = chosen.pool.tryAcquireIdle().orElse(null);
        if (lease != null) {
            return new BalancedLease<>(lease, chosen, servers, policy);
        }
        if (policy != Policy.IN_ORDER && (any || !chosen.hasRoom(servers))) {
            for (Server<K, C> other : responsive(servers)) {
                lease = other.pool.tryAcquireIdle().orElse(null);
                if (lease != null) {
                    return new BalancedLease<>(lease, other, servers, policy);
                }
            }
        }
        return null;
    }

    /** Blocks until the wait has ended. */
    private ServerWait<K, C> await(
            Supplier<List<Server<K, C>>> source, Policy policy, Duration maxWait, @Nullable Server<K, C> chosen) {
        Thread thread = Thread.currentThread();
        ServerWait<K, C> wait =
                new ServerWait<>(this, source, policy, maxWait, chosen, thread, () -> ThreadWaiter.wake(thread));
        try {
            long blockedOpenCheck = BlockedWorkers.FIRST_CHECK_NANOS;
            long deadlockCheckAt = wait.arrivedAt + HolderWatch.DEADLOCK_NANOS;
            while (!wait.advance()) {
                long checkAt = wait.arrivedAt + (wait.needsReturn() ? Durations.NEVER : blockedOpenCheck);
                if (thread.isInterrupted()) {
                    wait.end(AcquireFailure.INTERRUPTED);
                } else if (now() - checkAt >= 0) {
                    wait.takeOverBlockedOpen();
                    blockedOpenCheck *= 2;
                } else if (now() - deadlockCheckAt >= 0) {
                    deadlockCheckAt = now() + HolderWatch.DEADLOCK_NANOS;
                    wait.endIfDeadlocked();
                } else {
                    scheduler.parkUntil(
                            Durations.earlier(wait.lookAgainAt(), Durations.earlier(checkAt, deadlockCheckAt)));
                }
            }
            return wait;
        } catch (Throwable e) {
            wait.abandon();
            throw e;
        }
    }

    private final class FutureBorrow<L extends Lease<C>> extends LeaseFuture<L> {
        private final ServerWait<K, C> wait;
        private final Function<ServerLease<K, C>, L> as;
        private final Alarm alarm = new Alarm(scheduler, this::ring);
        private boolean answered;

        FutureBorrow(
                Supplier<List<Server<K, C>>> source,
                Policy policy,
                Duration maxWait,
                @Nullable Server<K, C> chosen,
                Function<ServerLease<K, C>, L> as) {
            this.wait = new ServerWait<>(Router.this, source, policy, maxWait, chosen, null, this::wake);
            this.as = as;
        }

        private void wake() {
            completions.execute(this::advance);
        }

        private void ring() {
            synchronized (wait) {
                alarm.clear();
            }
            wake();
        }

        void advance() {
            try {
                if (takeAnswer() && !wait.wasGivenUp()) {
                    deliver(as.apply(wait.lease(this::reclaimable)));
                }
            } catch (PoolException refusal) {
                completeExceptionally(refusal);
            } catch (Throwable e) {
                wait.abandon();
                completeExceptionally(e);
            }
        }

        /** True for one caller, once the wait has ended. */
        private boolean takeAnswer() {
            synchronized (wait) {
                if (!wait.advance()) {
                    alarm.ringNoLaterThan(wait.lookAgainAt(), now());
                    return false;
                }
                alarm.clear();
                boolean first = !answered;
                answered = true;
                return first;
            }
        }

        /** If it was served just now, the wake-up that is on its way finds this future done, and returns the lease. */
        @Override
        void stopWaiting() {
            synchronized (wait) {
                wait.end(AcquireFailure.CANCELLED);
                alarm.clear();
            }
        }
    }

    // What the servers and the waits ask.

    long now() {
        return scheduler.nanoTime();
    }

    /** A server has been added, ejected or taken back, or has gone down or come up. Only then do all waiters look again. */
    public void serversChanged() {
        List<ServerWait<K, C>> all;
        synchronized (waiting) {
            all = List.copyOf(waiting);
        }
        all.forEach(wait -> wait.wake.run());
    }

    void join(ServerWait<K, C> wait) {
        synchronized (waiting) {
            waiting.add(wait);
        }
    }

    /** Counts a borrower against {@code max-waiters}, if there is room for it. */
    boolean tryCount(int maxWaiters) {
        synchronized (waiting) {
            boolean allowed = waitingForReturns < maxWaiters;
            waitingForReturns += allowed ? 1 : 0;
            return allowed;
        }
    }

    void leave(ServerWait<K, C> wait, boolean counted) {
        synchronized (waiting) {
            waitingForReturns -= waiting.remove(wait) && counted ? 1 : 0;
        }
    }
}
