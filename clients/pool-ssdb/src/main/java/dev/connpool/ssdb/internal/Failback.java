package dev.connpool.ssdb.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.client.Borrowed;
import dev.connpool.client.Deadline;
import dev.connpool.core.BalancedPool;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.core.internal.util.Durations;
import dev.connpool.ssdb.internal.protocol.ReplicationInfo;
import dev.connpool.ssdb.internal.protocol.Request;
import dev.connpool.ssdb.internal.protocol.SsdbConnection;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes an earlier master back only once it has every write that this client has seen confirmed.
 *
 * <p>The pool would return to it as soon as it answers, so the master in use is kept first in the pool's list. Under
 * steady writes the other is always a little behind. So once it is close, new calls are held until it has caught up.
 */
final class Failback {
    /** A server looks for new entries to send every 300 ms. */
    private static final long CATCH_UP = TimeUnit.SECONDS.toNanos(1);

    private static final long POLL = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long CHECK_INTERVAL = TimeUnit.SECONDS.toNanos(1);
    private static final long INTERVAL_AFTER_HOLD = TimeUnit.SECONDS.toNanos(10);

    private final BalancedPool<ServerAddress, SsdbConnection> pool;
    private final List<ServerAddress> preferred;
    private final Scheduler scheduler;
    private final AtomicInteger calls = new AtomicInteger();
    private final AtomicBoolean checking = new AtomicBoolean();
    private volatile long nextCheckAt;

    // Changed under the monitor, so that the master never changes after a hold has been released.
    private volatile ServerAddress inUse;
    private volatile @Nullable CountDownLatch hold;

    Failback(BalancedPool<ServerAddress, SsdbConnection> pool, Scheduler scheduler) {
        this.pool = pool;
        this.preferred = pool.servers();
        this.scheduler = scheduler;
        this.inUse = preferred.get(0);
        this.nextCheckAt = scheduler.nanoTime();
    }

    /** Counts a call until {@link #leave}, after waiting for a failback that is under way. */
    void enter(Deadline deadline) {
        if (!inUse.equals(preferred.get(0)) && scheduler.nanoTime() - nextCheckAt >= 0 && !checking.getAndSet(true)) {
            startCheck();
        }
        // A check sets the hold and then reads the count, so one of us sees the other.
        calls.incrementAndGet();
        for (CountDownLatch held = hold; held != null; held = hold) {
            calls.decrementAndGet();
            await(held, deadline);
            calls.incrementAndGet();
        }
    }

    void leave() {
        calls.decrementAndGet();
    }

    /** Borrows from the pool, and notes a failover. */
    Lease<SsdbConnection> acquire(Duration maxWait) {
        ServerAddress expected = inUse;
        Lease<SsdbConnection> lease = pool.acquire(maxWait);
        move(expected, pool.serverOf(lease));
        return lease;
    }

    /** As {@link #acquire}, without blocking. */
    CompletableFuture<Lease<SsdbConnection>> acquireAsync() {
        ServerAddress expected = inUse;
        CompletableFuture<Lease<SsdbConnection>> future = pool.acquireAsync();
        CompletableFuture<?> unused = future.thenAccept(lease -> move(expected, pool.serverOf(lease)));
        return future;
    }

    private void move(ServerAddress from, ServerAddress to) {
        if (from.equals(to)) {
            return;
        }
        synchronized (this) {
            if (inUse.equals(from)) {
                try {
                    pool.setServers(
                            Stream.concat(Stream.of(to), preferred.stream()).toList());
                    inUse = to;
                } catch (PoolException closed) {
                    // No further call will need a master.
                }
            }
        }
    }

    /** No call may fail for a failback, so one that is short of time or interrupted calls it off. */
    private void await(CountDownLatch held, Deadline deadline) {
        long limit = Math.min(CATCH_UP, Durations.nanos(deadline.startWait()) / 2);
        Scheduler.Timer timer = scheduler.schedule(() -> release(held), limit);
        try {
            held.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            release(held);
        } finally {
            timer.cancel();
            deadline.endWait();
        }
    }

    private synchronized void release(CountDownLatch held) {
        if (held.equals(hold)) {
            hold = null;
        }
        held.countDown();
    }

    private void startCheck() {
        try {
            scheduler.execute(this::check);
        } catch (RuntimeException | Error e) {
            checking.set(false);
            throw e;
        }
    }

    private void check() {
        ServerAddress from = inUse;
        long interval = CHECK_INTERVAL;
        try {
            for (ServerAddress to : preferred.subList(0, preferred.indexOf(from))) {
                if (catchesUp(to, from)) {
                    interval = switchOver(from, to) ? CHECK_INTERVAL : INTERVAL_AFTER_HOLD;
                    break;
                }
            }
        } finally {
            nextCheckAt = scheduler.nanoTime() + interval;
            checking.set(false);
        }
    }

    private boolean switchOver(ServerAddress from, ServerAddress to) {
        CountDownLatch held = new CountDownLatch(1);
        hold = held;
        try {
            // A shared connection outlives its calls for a moment, and would take later ones to the old master.
            boolean ready = soon(() -> calls.get() == 0 && poolOf(from).stats().busy() == 0) && catchesUp(to, from);
            synchronized (this) {
                if (ready && held.equals(hold)) {
                    move(from, to);
                }
                return inUse.equals(to);
            }
        } finally {
            release(held);
        }
    }

    /** Whether the follower soon has all that the source has now. */
    private boolean catchesUp(ServerAddress follower, ServerAddress source) {
        if (!poolOf(follower).isAvailable()) {
            poolOf(follower).probe();
            return false;
        }
        ReplicationInfo log = info(source);
        long end = log.logEnd();
        long applied = info(follower).appliedFrom(source.toString());
        if (applied < 0 || log.isCopying()) {
            return false;
        }
        if (applied >= end) {
            return true;
        }
        // The follower is not sent its own writes, and learns only after seconds that it may pass over them. An entry
        // that it is sent takes it past them at once, and deleting a key that does not exist makes one.
        ask(source, Request.trusted("multi_del", List.of(("connpool:" + UUID.randomUUID()).getBytes(UTF_8))));
        return soon(() -> info(follower).appliedFrom(source.toString()) >= end);
    }

    private boolean soon(BooleanSupplier condition) {
        long end = scheduler.nanoTime() + CATCH_UP;
        while (!condition.getAsBoolean()) {
            if (scheduler.nanoTime() - end >= 0) {
                return false;
            }
            scheduler.parkUntil(scheduler.nanoTime() + POLL);
        }
        return true;
    }

    private ReplicationInfo info(ServerAddress server) {
        return new ReplicationInfo(ask(server, ReplicationInfo.REQUEST));
    }

    /** The blocks of the reply, or none if the server does not answer. */
    private List<byte[]> ask(ServerAddress server, Request request) {
        try (Borrowed<SsdbConnection> borrowed = new Borrowed<>(poolOf(server).acquire())) {
            borrowed.connection().socket().useShortTimeout(true);
            return borrowed.connection().exchange(List.of(request), 0).get(0);
        } catch (IOException | PoolException e) {
            return List.of();
        }
    }

    private ConnectionPool<SsdbConnection> poolOf(ServerAddress server) {
        return pool.find(server).orElseThrow();
    }
}
