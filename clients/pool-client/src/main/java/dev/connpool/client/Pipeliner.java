package dev.connpool.client;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.Scheduler;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Automatic pipelining, for a protocol that answers a connection's commands in order.
 *
 * <p>A call normally borrows a connection and uses it on its own thread. While there are more calls than {@code max-active},
 * they queue here instead. The first in the queue borrows a connection, and a worker sends that call and those behind it as
 * one batch, hands out the replies and returns the connection.
 *
 * <ul>
 *   <li>No caller touches a connection that carries another's command. An interrupt can close a socket, so this is what lets
 *       a caller leave without harm to the others.
 *   <li>A call is either taken into a batch or withdrawn, under one lock. So it is sent at most once, and never after its
 *       caller was told that it had no connection.
 *   <li>A thread can leave a write that is still on its way. Its next call, which may get another connection, waits until
 *       that write is answered or its connection has failed.
 *   <li>A call that is kept waiting is one of the pool's waiters. So the pool counts it, keeps it in line with other
 *       borrowers, and fails it as it would any of them.
 *   <li>Parking and waking the callers is most of the cost. So each parks once, with no timer, and one {@link #tick} keeps time
 *       for all.
 * </ul>
 */
public final class Pipeliner<C, T extends PipelinedCall> {
    /** The most that one batch sends. */
    public static final int MAX_BATCH_BYTES = 512 << 10;

    /** A longer command takes a connection of its own. */
    public static final int MAX_COMMAND_BYTES = MAX_BATCH_BYTES / 4;

    /** About how long a call may be kept for its batch to fill. */
    private static final long BATCH_INTERVAL = MICROSECONDS.toNanos(200);

    /** How often waiting calls are looked at. Most are answered sooner, and spared a timer and the pool's queue. */
    private static final long TICK = MILLISECONDS.toNanos(10);

    /** Long enough to mean never, and short enough to add to a reading of the clock. */
    static final long NEVER = Long.MAX_VALUE / 4;

    private static final String OVERTAKING =
            " sent nothing within max-wait: this thread's last write is still unanswered, and must not be overtaken";

    /** How a client talks to its server. */
    public interface Protocol<C, T extends PipelinedCall> {
        /**
         * Sends the commands, in any order, and {@linkplain PipelinedCall#complete completes} each call as its reply arrives.
         * The first call is the one that borrowed the connection. Reads must time out as they would for a single command. The
         * list must stay as it is.
         *
         * <p>The pipeliner then returns the connection, unless this has ended the lease. If this throws, it discards the
         * connection and fails the calls that are left.
         */
        void exchange(Lease<C> lease, List<T> batch) throws IOException;

        /**
         * After an interrupt has ended the exchange of a write on its caller's own thread: waits, on a worker, until the
         * server is done with that write. The default suits a connection that the interrupt has closed.
         */
        default void awaitInterrupted(C connection) throws IOException {}
    }

    private final ConnectionPool<C> pool;
    private final Protocol<C, T> protocol;
    private final Scheduler scheduler;
    private final boolean enabled;

    /** The calls that are under way, queued or not. */
    final AtomicInteger calls = new AtomicInteger();

    /** The calls that are yet to be sent. It is its own lock. */
    private final Deque<T> queue = new ArrayDeque<>();

    // Guarded by the queue.
    private final List<List<T>> batches = new ArrayList<>();
    private boolean ticking;

    /** The writes that are on their way though their callers have left. */
    private final Map<Thread, T> abandoned = new ConcurrentHashMap<>();

    /** How long the last exchange took, for each of its calls. */
    private volatile long nanosPerCall;

    /** The shortest recent exchange. The others have also waited for a processor, which more connections would not help. */
    private volatile long roundTrip = NEVER;

    /**
     * Creates a pipeliner, which holds no thread or connection between batches and so needs no closing.
     *
     * @param enabled false gives every call a connection of its own
     */
    public Pipeliner(ConnectionPool<C> pool, Protocol<C, T> protocol, Scheduler scheduler, boolean enabled) {
        this.pool = pool;
        this.protocol = protocol;
        this.scheduler = scheduler;
        this.enabled = enabled;
    }

    /**
     * Sends a call and waits for its reply. An interrupt ends the wait, unless the flag was set beforehand: clean-up code must
     * be able to make calls. Either way the thread keeps its flag.
     *
     * @param maxWait how long it may wait to be sent
     * @param timeout how long it may then wait for its reply in a batch; zero leaves that to the connection's own timeout
     * @throws PoolException if it was not sent, and never will be
     * @throws ExecutionException if it may have been sent. The cause is what the protocol threw, or else a {@link
     *     SocketTimeoutException} or another {@link InterruptedIOException}.
     */
    public void run(T call, Duration maxWait, Duration timeout) throws ExecutionException {
        call.startedAt = scheduler.nanoTime();
        call.maxWait = nanos(maxWait);
        call.timeout = timeout.isZero() ? NEVER : nanos(timeout);
        boolean interruptedEarlier = Thread.interrupted();
        boolean crowded = calls.incrementAndGet() > pool.settings().maxActive();
        try {
            awaitAbandonedWrite(call.startedAt + call.maxWait);
            if (crowded && enabled && call.bytes <= MAX_COMMAND_BYTES) {
                runInBatch(call);
            } else {
                runAlone(call);
            }
        } finally {
            calls.decrementAndGet();
            if (interruptedEarlier) {
                call.caller.interrupt();
            }
        }
        if (call.failure != null) {
            throw new ExecutionException(call.failure);
        }
    }

    /**
     * Call this before borrowing for work that does not pass through here, to keep that in order with the thread's calls.
     *
     * @throws PoolException after {@code max-wait} or an interrupt
     */
    public void awaitAbandonedWrite() {
        if (!abandoned.isEmpty()) {
            awaitAbandonedWrite(scheduler.nanoTime() + nanos(pool.settings().maxWait()));
        }
    }

    // On the caller's thread.

    private void runAlone(T call) throws ExecutionException {
        Lease<C> lease = pool.acquire(waitLeft(call));
        call.markSent(scheduler.nanoTime());
        List<T> batch = List.of(call);
        try {
            exchange(lease, batch);
        } catch (Throwable e) {
            if (!call.caller.isInterrupted()) {
                finish(lease, batch, e);
                return;
            }
            if (call.readOnly) {
                lease.replace();
            } else {
                onWorker(lease, () -> awaitInterrupted(lease, call));
                abandon(call);
            }
            throw new ExecutionException(e);
        }
        finish(lease, batch, null);
    }

    private void runInBatch(T call) throws ExecutionException {
        T head;
        synchronized (queue) {
            if (!ticking) {
                scheduler.schedule(this::tick, TICK);
                ticking = true;
            }
            call.queued = true;
            queue.add(call);
            head = headIfDue();
        }
        try {
            borrowFor(head);
            // Only the pool refuses a call, so it must hear at once of one that may be due for that.
            if (calls.get() > pool.settings().maxWaiters().orElse(Integer.MAX_VALUE) || call.maxWait < 2 * TICK) {
                borrowFor(call);
            }
            awaitReply(call);
        } finally {
            call.stopWaiting();
            if (!call.ended && !withdraw(call) && call.sent && !call.readOnly) {
                abandon(call);
            }
        }
    }

    private void awaitReply(T call) throws ExecutionException {
        while (!call.ended) {
            boolean interrupted = call.caller.isInterrupted();
            Throwable refusal = interrupted ? interrupted() : call.refusal;
            if (refusal != null && withdraw(call)) {
                // It is this call's own exception, but may have been made on another thread.
                throw refusal.fillInStackTrace() instanceof PoolException own
                        ? own
                        : new PoolException(pool + " could not lend a connection: " + refusal, refusal);
            }
            if (interrupted) {
                throw new ExecutionException(new InterruptedIOException("the thread was interrupted"));
            }
            if (call.overdue) {
                throw new ExecutionException(new SocketTimeoutException(
                        "the server did not answer within " + NANOSECONDS.toMillis(call.timeout) + " ms"));
            }
            LockSupport.park(scheduler);
        }
    }

    private void abandon(T call) {
        abandoned.put(call.caller, call);
        if (call.ended) {
            abandoned.remove(call.caller, call);
        }
    }

    private void awaitAbandonedWrite(long deadline) {
        T earlier = abandoned.isEmpty() ? null : abandoned.get(Thread.currentThread());
        // The flag is most likely still set by the interrupt that ended that write's call.
        boolean interruptedEarlier = earlier != null && Thread.interrupted();
        try {
            while (earlier != null && !earlier.ended) {
                if (earlier.caller.isInterrupted()) {
                    throw interrupted();
                }
                if (scheduler.nanoTime() - deadline >= 0) {
                    throw new PoolTimeoutException(pool + OVERTAKING, null);
                }
                scheduler.parkUntil(deadline);
            }
        } finally {
            if (interruptedEarlier) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private PoolException interrupted() {
        return new PoolException(pool + " was interrupted while waiting for a connection", new InterruptedException());
    }

    // The queue.

    private void borrowForHead() {
        T head;
        synchronized (queue) {
            head = headIfDue();
        }
        borrowFor(head);
    }

    /**
     * Whoever changes the queue or ends a batch asks this, under the lock. So the head is left waiting only while a batch is under way, in two
     * cases: there are enough batches, or too few calls are queued. Small batches would use up the connections, and leave most
     * calls to wait a whole round trip.
     */
    private @Nullable T headIfDue() {
        int wanted = batchesWanted();
        T head = batches.size() < wanted ? queue.peek() : null;
        if (head != null && !batches.isEmpty() && queue.size() < calls.get() / wanted) {
            limitFilling(head, roundTrip / wanted);
            return null;
        }
        return head;
    }

    /** Otherwise the last calls of a burst would wait a whole round trip. A short one is not worth the timer. */
    private void limitFilling(T head, long gapBetweenBatches) {
        if (!head.filling && gapBetweenBatches > BATCH_INTERVAL && gapBetweenBatches < TICK) {
            head.filling = true;
            scheduler.schedule(() -> borrowFor(head), gapBetweenBatches);
        }
    }

    /**
     * A batch costs client and server as much processor time as several calls do, so fewer are faster, unless calls then wait
     * for the network. Two keep both ends busy, and each interval in the round trip adds one.
     */
    private int batchesWanted() {
        return (int) Math.min(pool.settings().maxActive(), 2 + roundTrip / BATCH_INTERVAL);
    }

    /** Makes a queued call one of the pool's waiters, unless it is one. */
    private void borrowFor(@Nullable T call) {
        if (call == null || !call.queued || call.borrowStarted || !call.claimBorrow()) {
            return;
        }
        try {
            CompletableFuture<Lease<C>> borrow = pool.acquireAsync(waitLeft(call));
            call.borrow = borrow;
            if (!call.queued) {
                call.stopBorrowing();
            }
            CompletableFuture<?> unused = borrow.thenAccept(lease -> onWorker(lease, () -> sendBatch(lease, call)))
                    .whenComplete((started, failure) -> call.refuse(failure == null ? null : failure.getCause()));
        } catch (RuntimeException | Error e) {
            call.refuse(e);
        }
    }

    /** Borrows for the calls that have been queued for a tick, and ends the wait of those whose reply is overdue. */
    private void tick() {
        long now = scheduler.nanoTime();
        List<T> queued;
        synchronized (queue) {
            ticking = !queue.isEmpty() || !batches.isEmpty();
            if (ticking) {
                scheduler.schedule(this::tick, TICK);
            }
            batches.forEach(batch -> batch.forEach(call -> call.checkDeadline(now)));
            queued = List.copyOf(queue);
        }
        queued.stream().filter(call -> now - call.startedAt >= TICK).forEach(this::borrowFor);
    }

    /** Takes a call out of the queue. False if it is no longer there. */
    private boolean withdraw(T call) {
        synchronized (queue) {
            if (!call.queued || !queue.remove(call)) {
                return false;
            }
            call.queued = false;
        }
        call.stopBorrowing();
        borrowForHead();
        return true;
    }

    /** Moves this call and as many others as fit from the queue to the batch, or none if this one has left the queue. */
    private void take(T first, List<T> batch) {
        // A server runs a batch one command at a time, so a large one ends late. And a write that times
        // out in a batch has an unknown outcome, so on a slow server it is better left unsent.
        long evenShare = calls.get() / batchesWanted();
        long room = Math.min(2 * (evenShare + 1), first.timeout / 2 / Math.max(1, nanosPerCall));
        long now = scheduler.nanoTime();
        synchronized (queue) {
            if (!first.queued) {
                return;
            }
            batches.add(batch);
            long bytes = 0;
            T next = first;
            do {
                next.joinBatch(batch);
                batch.add(next);
                bytes += next.bytes;
                queue.remove(next);
                next.markSent(now);
                next.queued = false;
                next = queue.peek();
            } while (next != null && batch.size() < room && bytes + next.bytes <= MAX_BATCH_BYTES);
        }
        batch.forEach(PipelinedCall::stopBorrowing);
        borrowForHead();
    }

    // With a connection.

    private void onWorker(Lease<C> lease, Runnable task) {
        try {
            scheduler.execute(task);
        } catch (RuntimeException | Error e) {
            lease.replace();
            throw e;
        }
    }

    private void sendBatch(Lease<C> lease, T first) {
        List<T> batch = new ArrayList<>();
        Throwable failure = null;
        try {
            take(first, batch);
            exchange(lease, batch);
        } catch (Throwable e) {
            failure = e;
        }
        finish(lease, batch, failure);
        synchronized (queue) {
            batches.remove(batch);
        }
        borrowForHead();
    }

    private void exchange(Lease<C> lease, List<T> batch) throws IOException {
        if (!batch.isEmpty()) {
            protocol.exchange(lease, batch);
            long took = scheduler.nanoTime() - batch.get(0).sentAt;
            nanosPerCall = took / batch.size();
            roundTrip = Math.min(took, roundTrip + roundTrip / 64 + 64); // It falls at once, and rises slowly.
        }
    }

    /** The pool hears of a failure before the callers do, so that their retries get connections that it has validated. */
    private void finish(Lease<C> lease, List<T> batch, @Nullable Throwable failure) {
        try {
            if (failure == null) {
                lease.close();
            } else {
                lease.discard();
            }
        } finally {
            batch.forEach(call -> end(call, failure));
        }
    }

    private void awaitInterrupted(Lease<C> lease, T call) {
        try {
            protocol.awaitInterrupted(lease.get());
        } catch (IOException | RuntimeException e) {
            // The connection has failed, so there is no more to wait for.
        } finally {
            lease.replace();
            end(call, null);
        }
    }

    private void end(T call, @Nullable Throwable failure) {
        if (!call.ended) {
            call.fail(failure != null ? failure : new IOException("the command was left unanswered"));
        }
        if (!call.readOnly) {
            abandoned.remove(call.caller, call);
        }
    }

    /** Given zero, a pool still waits for an open, so only a configured zero is passed on. */
    private Duration waitLeft(T call) {
        // In whole milliseconds, so that the pool's message usually names the setting's own value.
        long used = MILLISECONDS.toNanos(NANOSECONDS.toMillis(scheduler.nanoTime() - call.startedAt));
        return Duration.ofNanos(Math.max(Math.min(1, call.maxWait), call.maxWait - used));
    }

    private static long nanos(Duration duration) {
        return Math.min(NANOSECONDS.convert(duration), NEVER);
    }
}
