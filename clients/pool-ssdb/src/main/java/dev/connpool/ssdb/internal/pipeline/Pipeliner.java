package dev.connpool.ssdb.internal.pipeline;

import dev.connpool.client.Deadline;
import dev.connpool.client.Watchdog;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.Scheduler;
import dev.connpool.core.internal.util.Durations;
import dev.connpool.ssdb.internal.protocol.SsdbConnection;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Automatic pipelining, as callers see it. While there are more calls than connections, small calls hand their requests to
 * one {@link PipelineLoop}, which sends them on shared connections. A caller never touches a shared socket, so its timeout
 * or interrupt harms nobody else. The loop's thread exists only while it has work.
 */
public final class Pipeliner {
    final ConnectionPool<SsdbConnection> pool;
    final Supplier<CompletableFuture<Lease<SsdbConnection>>> leases;
    final Scheduler scheduler;
    final Watchdog watchdog;
    final Queue<PendingCommand> submitted = new ConcurrentLinkedQueue<>();

    /** How many of the pool's servers take calls at the same time. */
    final int serversInUse;

    private final AtomicInteger calls = new AtomicInteger();
    private final AtomicInteger largeCalls = new AtomicInteger();
    private volatile boolean enabled;

    /** Written under the monitor. */
    private volatile @Nullable PipelineLoop loop;

    /** Creates a pipeliner, which starts nothing yet. It borrows from the pool through {@code leases}. */
    public Pipeliner(
            ConnectionPool<SsdbConnection> pool,
            Supplier<CompletableFuture<Lease<SsdbConnection>>> leases,
            int serversInUse,
            boolean enabled,
            Scheduler scheduler,
            Watchdog watchdog) {
        this.pool = pool;
        this.leases = leases;
        this.serversInUse = serversInUse;
        this.enabled = enabled;
        this.scheduler = scheduler;
        this.watchdog = watchdog;
    }

    /** Counts a call until {@link #leave}, and tells whether it should share a connection. */
    public boolean enter(boolean small) {
        if (!small) {
            largeCalls.incrementAndGet();
        }
        PoolSettings settings = pool.settings();
        // Sharing may wait for other callers, which these settings forbid.
        return calls.incrementAndGet() > capacity(settings)
                && small
                && enabled
                && !settings.maxWait().isZero()
                && settings.maxWaiters().orElse(1) > 0;
    }

    /** A call has ended. */
    public void leave(boolean small) {
        calls.decrementAndGet();
        if (!small) {
            largeCalls.decrementAndGet();
        }
    }

    /** Sends the command, and waits for the blocks of each reply. It fails as a borrow and an exchange would. */
    public List<List<byte[]>> exchange(PendingCommand command, Deadline deadline, boolean shortTimeout)
            throws IOException {
        Duration maxWait = deadline.startWait();
        try {
            submit(command);
            await(command, maxWait, watchdog.limit(shortTimeout) - deadline.networkNanosUsed(), shortTimeout);
        } catch (IOException | RuntimeException | Error e) {
            command.end(new IOException("its caller has left"));
            throw e;
        } finally {
            deadline.endWait(command.server() == null ? scheduler.nanoTime() : command.sentAt());
        }
        Exception failure = command.failure();
        if (failure instanceof IOException e) {
            throw e;
        }
        if (failure != null) {
            throw onThisThread(failure);
        }
        return command.replies;
    }

    /** Lets the loop's thread and selector go as soon as they have no work. */
    public void stopWhenIdle() {
        PipelineLoop running = loop;
        if (running != null) {
            running.stopWhenIdle();
        }
    }

    /** Sends later calls to the pool, which refuses them. */
    public void close() {
        enabled = false;
        stopWhenIdle();
    }

    /** How many connections the calls that share may hold: those that large calls leave, and one in any case. */
    int connectionsToShare() {
        int capacity = capacity(pool.settings());
        return Math.max(Math.min(1, capacity - 1), capacity - largeCalls.get());
    }

    int smallCalls() {
        return calls.get() - largeCalls.get();
    }

    /** For the loop, which may end only if this is true. A later command starts another. */
    synchronized boolean detachIfNoWork() {
        PipelineLoop running = loop;
        // A caller adds its command and then reads this field, so one of us sees the other.
        loop = null;
        if (submitted.isEmpty()) {
            return true;
        }
        loop = running;
        return false;
    }

    private int capacity(PoolSettings settings) {
        long connections = (long) settings.maxActive() * serversInUse;
        return (int) Math.min(connections, settings.maxTotal().orElse(Integer.MAX_VALUE));
    }

    private void submit(PendingCommand command) throws IOException {
        submitted.add(command);
        PipelineLoop running = loop;
        (running != null ? running : start()).wake();
    }

    private synchronized PipelineLoop start() throws IOException {
        PipelineLoop running = loop;
        if (running == null) {
            running = PipelineLoop.start(this);
            loop = running;
        }
        return running;
    }

    private void await(PendingCommand command, Duration maxWait, long timeout, boolean shortTimeout) {
        long now = scheduler.nanoTime();
        long waitEnd = now + Durations.nanos(maxWait);
        while (!command.hasEnded()) {
            boolean sent = command.server() != null;
            // Sending does not wake the caller, so until then it looks again within the shorter of its two limits.
            long end = sent ? command.progressAt() + timeout : Durations.earlier(waitEnd, now + Math.max(1, timeout));
            if (Thread.currentThread().isInterrupted()) {
                command.endIfUnsent(
                        new PoolException(describe("was interrupted while waiting for a connection"), null));
                command.end(new InterruptedIOException("the thread was interrupted"));
            } else if (now - end < 0) {
                scheduler.parkUntil(end);
            } else if (sent) {
                command.end(watchdog.timeout(shortTimeout));
            } else {
                String limit = Durations.text(pool.settings().maxWait());
                command.endIfUnsent(new PoolTimeoutException(
                        describe("found no connection within max-wait (" + limit + ")"), null));
            }
            now = scheduler.nanoTime();
        }
        PipelineLoop running = loop;
        if (running != null && command.failure() != null) {
            running.wake();
        }
    }

    String describe(String what) {
        return "Pool '" + pool.name() + "' (" + pool.server() + "): a pipelined call " + what;
    }

    /** One failed borrow ends many calls, and each needs an exception with its own stack. */
    private static RuntimeException onThisThread(Exception failure) {
        String message = String.valueOf(failure.getMessage());
        if (failure instanceof PoolUnavailableException) {
            return new PoolUnavailableException(message, failure.getCause());
        }
        if (failure instanceof PoolTimeoutException) {
            return new PoolTimeoutException(message, failure.getCause());
        }
        return failure instanceof PoolClosedException
                ? new PoolClosedException(message)
                : new PoolException(message, failure);
    }
}
