package dev.connpool.ssdb;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Puts calls on one connection, when their threads would all have to wait for one.
 *
 * <p>The first such caller leads: it waits in the pool, and takes along whoever has joined by the time it is served.
 * For the others that is only a chance of a quick answer. Whoever has none within a few milliseconds asks by itself,
 * unless its write is on its way.
 *
 * <p>Commands that merge cost the server about the same for a whole group as for one call, so they travel in few, large
 * groups. Others cost it the same each, and it is fastest with all connections busy, so they travel in small ones.
 */
abstract sealed class Combiner permits ReadCombiner, WriteCombiner {
    static final Duration PATIENCE = Duration.ofMillis(5);

    private static final int MAX_GROUP = 64;

    /** A merging group goes on gathering while this many are under way, but not for long: the server may be far. */
    private static final int GROUPS_UNDER_WAY = 2;

    private static final long LONGEST_GATHERING_MICROS = 1000;

    final Exchanger exchanger;
    final boolean merging;

    private final ConnectionPool<SsdbConnection> pool;
    private final Duration patience;
    private final Semaphore departures = new Semaphore(GROUPS_UNDER_WAY);

    /** The group that may still be joined. Guarded by this. */
    private @Nullable List<Seat> open;

    Combiner(Exchanger exchanger, Duration patience, boolean merging) {
        this.exchanger = exchanger;
        this.merging = merging;
        this.pool = exchanger.pool();
        this.patience = patience;
    }

    /** Not for pools that are set to refuse a crowd rather than serve it. */
    static boolean suits(PoolSettings settings) {
        return settings.maxWaiters().isEmpty() && settings.maxWait().compareTo(PATIENCE.multipliedBy(2)) >= 0;
    }

    /** Whether sharing is likely to help this request, while the client runs so many calls. */
    abstract boolean takes(Request request, int callers);

    /**
     * Answers what it can of a group, and ends the lease. Returns the reply to the first seat, which is the leader's,
     * or null if the leader is to ask again.
     */
    abstract @Nullable SsdbReply serve(Lease<SsdbConnection> lease, List<Seat> group);

    final SsdbReply send(Request request, int callers) {
        long start = System.nanoTime();
        Seat seat = new Seat(request);
        List<Seat> led = join(seat, merging ? MAX_GROUP : evenShare(callers));
        SsdbReply reply = led != null ? lead(led) : follow(seat);
        if (reply != null) {
            return reply;
        }
        Duration left = pool.settings().maxWait().minusNanos(System.nanoTime() - start);
        // Not zero, which would wait for an open.
        return exchanger.exchange(
                pool.acquire(left.isNegative() || left.isZero() ? Duration.ofNanos(1) : left), request);
    }

    /** One less than each connection's part, so that a full group stands ready whenever a connection is returned. */
    private int evenShare(int callers) {
        return Math.max(2, Math.min(MAX_GROUP, callers / pool.settings().maxActive() - 1));
    }

    /** Returns the group if this seat is its first. */
    private synchronized @Nullable List<Seat> join(Seat seat, int limit) {
        if (open == null || open.size() >= limit) {
            open = new ArrayList<>(List.of(seat));
            return open;
        }
        open.add(seat);
        return null;
    }

    @SuppressWarnings("ReferenceEquality") // A later group may be open by now.
    private synchronized void seal(List<Seat> group) {
        if (open == group) {
            open = null;
        }
    }

    private @Nullable SsdbReply lead(List<Seat> group) {
        boolean counted = merging && gather();
        try {
            Lease<SsdbConnection> lease;
            try {
                lease = pool.acquire();
            } finally {
                seal(group);
            }
            return serve(lease, group);
        } finally {
            if (counted) {
                departures.release();
            }
            group.forEach(seat -> seat.answer(Seat.NO_ANSWER));
        }
    }

    private boolean gather() {
        try {
            return departures.tryAcquire(LONGEST_GATHERING_MICROS, TimeUnit.MICROSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private @Nullable SsdbReply follow(Seat seat) {
        List<byte[]> blocks = seat.await(patience);
        if (blocks.isEmpty() && seat.claim()) {
            if (Thread.currentThread().isInterrupted()) {
                throw new PoolException(pool + " was interrupted while waiting for a connection", null);
            }
            return null;
        }
        blocks = seat.awaitLeader();
        if (blocks.isEmpty()) {
            throw exchanger.failure(seat.request.verb().name(), false, seat.failure);
        }
        return exchanger.reply(seat.request, blocks);
    }
}
