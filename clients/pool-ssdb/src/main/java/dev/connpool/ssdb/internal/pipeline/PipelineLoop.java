package dev.connpool.ssdb.internal.pipeline;

import dev.connpool.client.Borrowed;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.ssdb.internal.pipeline.PendingCommand.Kind;
import dev.connpool.ssdb.internal.protocol.SsdbConnection;
import java.io.IOException;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The thread that writes and reads all shared connections of one pool.
 *
 * <p>Each turn sends what has arrived since the last, so nothing waits to form a batch. Calls of one kind go to one
 * connection until it has its even share of all calls: their replies then arrive together, which saves system calls at
 * both ends. A connection goes back to the pool as soon as it awaits no reply.
 */
final class PipelineLoop {
    /** The most commands in flight on one connection. */
    private static final int MAX_DEPTH = 128;

    /** The server runs a connection's commands one by one, so none takes more than this many times an even share. */
    private static final int MAX_IMBALANCE = 4;

    private static final long LINGER = TimeUnit.MILLISECONDS.toNanos(SsdbConnection.CLOSE_CHECK_MILLIS);

    private final Pipeliner pipeliner;
    private final Selector selector;
    private final Deque<PendingCommand> backlog = new ArrayDeque<>();
    private final List<SharedConnection> connections = new ArrayList<>();
    private final Map<Kind, SharedConnection> lastUsed = new EnumMap<>(Kind.class);
    private @Nullable CompletableFuture<Lease<SsdbConnection>> borrowing;
    private volatile boolean selecting;
    private volatile boolean woken;
    private volatile boolean stopWhenIdle;

    private PipelineLoop(Pipeliner pipeliner) throws IOException {
        this.pipeliner = pipeliner;
        this.selector = Selector.open();
    }

    static PipelineLoop start(Pipeliner pipeliner) throws IOException {
        PipelineLoop loop = new PipelineLoop(pipeliner);
        try {
            pipeliner.scheduler.execute(loop::run);
            return loop;
        } catch (RuntimeException | Error e) {
            loop.selector.close();
            throw e;
        }
    }

    /** Makes it take another turn. Only a loop that is blocked costs a system call. */
    void wake() {
        woken = true;
        if (selecting) {
            selector.wakeup();
        }
    }

    void stopWhenIdle() {
        stopWhenIdle = true;
        wake();
    }

    private void run() {
        try (selector) {
            long busyAt = now();
            while (true) {
                try {
                    turn();
                } catch (IOException | RuntimeException | Error e) {
                    failAll(e);
                }
                if (!connections.isEmpty() || !backlog.isEmpty()) {
                    busyAt = now();
                } else if ((stopWhenIdle || now() - busyAt >= LINGER) && pipeliner.detachIfNoWork()) {
                    return;
                }
            }
        } catch (IOException ignored) {
            // The selector's descriptors are released whatever close reports.
        }
    }

    private void turn() throws IOException {
        select();
        for (PendingCommand next = pipeliner.submitted.poll(); next != null; next = pipeliner.submitted.poll()) {
            backlog.add(next);
        }
        long now = now();
        int allowed = pipeliner.connectionsToShare();
        drainSurplus(allowed);
        sendBacklog(allowed, now);
        releaseFinished(now);
        trimBacklog();
    }

    private void select() throws IOException {
        selecting = true;
        if (woken || !pipeliner.submitted.isEmpty()) {
            selecting = false;
            selector.selectNow();
        } else {
            selector.select(SsdbConnection.CLOSE_CHECK_MILLIS);
            selecting = false;
        }
        woken = false;
        long now = now();
        connections.forEach(connection -> connection.drainIfOld(now));
        boolean othersCanServe = pipeliner.connectionsToShare() > 1;
        selector.selectedKeys().forEach(key -> ((SharedConnection) key.attachment()).onReady(now, othersCanServe));
        selector.selectedKeys().clear();
    }

    /** Leaves connections to the large calls, and follows a pool that has shrunk. */
    private void drainSurplus(int allowed) {
        for (int surplus = open() - allowed; surplus > 0; surplus--) {
            connections.stream().filter(it -> !it.isDraining()).findFirst().ifPresent(SharedConnection::drain);
        }
    }

    /** Keeps the order of arrival. While the first command waits for a connection of its kind, the others empty. */
    private void sendBacklog(int allowed, long now) {
        int evenShare = Math.max(1, pipeliner.smallCalls() / Math.max(1, allowed));
        for (PendingCommand next = backlog.peek(); next != null; next = backlog.peek()) {
            SharedConnection target = choose(next.kind, allowed, evenShare, now);
            // A failed borrow may have ended the backlog.
            if (target == null || backlog.isEmpty()) {
                break;
            }
            lastUsed.put(next.kind, target);
            target.add(backlog.remove(), now);
        }
        for (SharedConnection connection : connections) {
            if (connection.isFilling()) {
                connection.flush();
            }
        }
    }

    /** The connection last used, or else the least busy: below its share, then a free one, then up to the limit. */
    private @Nullable SharedConnection choose(Kind kind, int allowed, int evenShare, long now) {
        int maxDepth = Math.min(MAX_DEPTH, MAX_IMBALANCE * (evenShare + 1));
        long timeout = pipeliner.watchdog.limit(false);
        Predicate<SharedConnection> usable =
                it -> (allowed <= 1 || it.suits(kind)) && it.hasRoom(maxDepth, timeout, now);
        SharedConnection last = lastUsed.get(kind);
        if (last != null && (last.isFilling() || last.depth() < evenShare) && usable.test(last)) {
            return last;
        }
        SharedConnection leastBusy = null;
        for (SharedConnection candidate : connections) {
            if ((leastBusy == null || candidate.depth() < leastBusy.depth()) && usable.test(candidate)) {
                leastBusy = candidate;
            }
        }
        if (leastBusy != null && leastBusy.depth() < evenShare) {
            return leastBusy;
        }
        SharedConnection free = borrowing != null || open() < Math.max(1, allowed) ? borrow(now) : null;
        return free != null ? free : leastBusy;
    }

    /** A connection if the pool has one ready. Otherwise a borrow stays in the pool's queue, and wakes the loop. */
    private @Nullable SharedConnection borrow(long now) {
        CompletableFuture<Lease<SsdbConnection>> future = borrowing;
        boolean waited = future != null;
        if (future == null) {
            future = pipeliner.leases.get();
            if (!future.isDone()) {
                CompletableFuture<?> unused = future.whenComplete((lease, failure) -> wake());
            }
        }
        borrowing = future.isDone() ? null : future;
        if (borrowing != null) {
            return null;
        }
        try {
            return share(new Borrowed<>(future.join()), now);
        } catch (CompletionException e) {
            if (waited && e.getCause() instanceof PoolTimeoutException) {
                // Each caller times its own wait.
                wake();
            } else if (connections.isEmpty() || e.getCause() instanceof PoolClosedException) {
                failBacklog(e.getCause() instanceof PoolException cause ? cause : e);
            }
            return null;
        }
    }

    private @Nullable SharedConnection share(Borrowed<SsdbConnection> borrowed, long now) {
        SharedConnection shared;
        try {
            shared = new SharedConnection(borrowed, selector, now);
        } catch (IOException | RuntimeException stale) {
            borrowed.connection().socket().markBroken();
            borrowed.close();
            wake();
            return null;
        }
        if (pipeliner.serversInUse == 1) {
            // After a failover, calls must not alternate between two masters.
            connections.stream()
                    .filter(it -> !it.server().equals(shared.server()))
                    .forEach(SharedConnection::drain);
        }
        connections.add(shared);
        return shared;
    }

    private void releaseFinished(long now) {
        for (int i = connections.size() - 1; i >= 0; i--) {
            if (connections.get(i).isFinished(now)) {
                connections.remove(i).release();
                // The next turn may borrow again, for a backlog that found no room.
                woken |= !backlog.isEmpty();
            }
        }
    }

    /** Drops the commands whose callers have left, refuses those beyond {@code max-waiters}, and ends a needless borrow. */
    private void trimBacklog() {
        if (!backlog.isEmpty()) {
            backlog.removeIf(PendingCommand::hasEnded);
            int maxWaiters = pipeliner.pool.settings().maxWaiters().orElse(Integer.MAX_VALUE);
            while (backlog.size() > maxWaiters) {
                String message = pipeliner.describe("was refused, since max-waiters (" + maxWaiters + ") are waiting");
                backlog.removeLast().end(new PoolTimeoutException(message, null));
            }
        }
        if (backlog.isEmpty() && borrowing != null && (connections.isEmpty() || borrowing.isDone())) {
            borrowing.cancel(false);
            CompletableFuture<?> unused = borrowing.thenAccept(Lease::close);
            borrowing = null;
        }
    }

    private void failBacklog(Exception failure) {
        while (!backlog.isEmpty()) {
            backlog.remove().end(failure);
        }
    }

    private void failAll(Throwable cause) {
        IOException failure = new IOException("pipelining failed: " + cause, cause);
        connections.forEach(connection -> connection.fail(failure));
        for (PendingCommand next = pipeliner.submitted.poll(); next != null; next = pipeliner.submitted.poll()) {
            next.end(failure);
        }
        failBacklog(failure);
        releaseFinished(now());
        trimBacklog();
    }

    /** How many connections still take commands. */
    private int open() {
        int count = 0;
        for (SharedConnection connection : connections) {
            count += connection.isDraining() ? 0 : 1;
        }
        return count;
    }

    private long now() {
        return pipeliner.scheduler.nanoTime();
    }
}
