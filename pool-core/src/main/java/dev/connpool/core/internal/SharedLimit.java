package dev.connpool.core.internal;

import dev.connpool.core.ConnectionLimit;
import dev.connpool.core.InvalidSettingException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts the connections of several pools against one limit. Pools call it while they hold their own lock, so it never
 * calls them: it leaves that for when they have let go of it.
 */
public final class SharedLimit implements ConnectionLimit {
    /** The pools with waiters that lack room, in the order in which they began to. */
    private final Set<Share> starved = new LinkedHashSet<>();

    private final Set<Share> holders = new LinkedHashSet<>();
    private volatile int maxTotal;
    private int totalHeld;
    private int totalClosing;
    private int totalLacking;
    private volatile boolean contended;
    private volatile boolean taken;

    /** See {@link ConnectionLimit#of}. */
    public SharedLimit(int maxTotal) {
        this.maxTotal = checked(maxTotal);
    }

    @Override
    public void resize(int newMaxTotal) {
        synchronized (this) {
            maxTotal = checked(newMaxTotal);
            recount();
        }
        askHoldersToGiveWay();
        PoolState<?> next = nextToGetRoom();
        if (next != null) {
            next.useRoom();
        }
    }

    private static int checked(int maxTotal) {
        if (maxTotal < 1) {
            throw new InvalidSettingException("max-total (" + maxTotal + ") must be at least 1", "max-total");
        }
        return maxTotal;
    }

    /** Whether some connection must be closed, to make room for a waiter or to get under the limit. Needs no lock. */
    boolean isContended() {
        return contended;
    }

    /** Whether there is no room but what other pools wait for. Needs no lock. */
    boolean isTaken() {
        return taken;
    }

    synchronized int held() {
        return totalHeld;
    }

    private boolean isFull() {
        return totalHeld >= maxTotal;
    }

    int maxTotal() {
        return maxTotal;
    }

    /** The pools that have connections, or lack them. */
    synchronized List<HolderWatch<?>> members() {
        return Stream.concat(holders.stream(), starved.stream())
                .distinct()
                .<HolderWatch<?>>map(share -> share.member.holders)
                .toList();
    }

    /** The pool whose turn it is, if there is room. */
    private synchronized @Nullable PoolState<?> nextToGetRoom() {
        Share next = isFull() ? null : firstInLine();
        return next == null ? null : next.member;
    }

    /** The pool that gets room first: the one with the fewest connections, or of those the one that has waited longest. */
    private @Nullable Share firstInLine() {
        Share first = null;
        for (Share share : starved) {
            if (share.kept() == 0) {
                return share;
            }
            first = first == null || share.kept() < first.kept() ? share : first;
        }
        return first;
    }

    /** Connections that have been idle for long go first. */
    void askHoldersToGiveWay() {
        List<Share> all;
        synchronized (this) {
            all = contended ? List.copyOf(holders) : List.of();
        }
        for (boolean onlyLongIdle : new boolean[] {true, false}) {
            for (int i = 0; i < all.size() && contended; i++) {
                all.get(i).member.giveWay(onlyLongIdle);
            }
        }
    }

    private void recount() {
        contended = shortfall() > 0;
        taken = isFull() || shortfall() >= 0;
    }

    /** How many more connections must be closed. */
    private long shortfall() {
        return (long) totalHeld - totalClosing + totalLacking - maxTotal;
    }

    /** One pool's part. Its pool's lock guards it too, so that pool may read its fields without the limit's lock. */
    final class Share {
        private final PoolState<?> member;
        private int held;
        private int closing;
        private int lacking;
        private boolean reportDue;

        Share(PoolState<?> member) {
            this.member = member;
        }

        SharedLimit limit() {
            return SharedLimit.this;
        }

        /**
         * Records a pool's counts.
         *
         * @param nowHeld its connections, with those being opened or closed
         * @param nowLacking how many more its waiters need
         */
        void report(int nowHeld, int nowClosing, int nowLacking) {
            if (!reportDue && nowHeld == held && nowClosing == closing && nowLacking == lacking) {
                return;
            }
            synchronized (SharedLimit.this) {
                boolean news = nowLacking > lacking || !contended;
                reportDue = false;
                set(nowHeld, nowClosing, nowLacking);
                if (contended && news) {
                    member.afterUnlock(SharedLimit.this::askHoldersToGiveWay);
                }
                PoolState<?> next = nextToGetRoom();
                if (next != null) {
                    // On a worker, because each pool passes the turn on to the next.
                    member.afterUnlock(() -> member.scheduler.execute(next::useRoom));
                }
            }
        }

        /** Takes room for up to {@code wanted} more connections, unless other pools were first, and says how much. */
        int take(int nowHeld, int nowClosing, int wanted) {
            synchronized (SharedLimit.this) {
                // The counts may change here, so the next report must pass the turn on even if it brings no news.
                reportDue = true;
                set(nowHeld, nowClosing, lacking);
                boolean myTurn = starved.isEmpty() || firstInLine() == this;
                int room = myTurn ? Math.max(0, maxTotal - totalHeld) : 0;
                int granted = Math.min(Math.min(wanted, room), starved.size() > 1 ? 1 : wanted);
                if (granted > 0) {
                    starved.remove(this); // If it still lacks room, it goes to the back.
                    set(held + granted, closing, Math.max(0, lacking - granted));
                }
                return granted;
            }
        }

        /**
         * Whether the pool must close a connection that it could lend. One that it needs for its own waiters goes only to a
         * pool that has none, or at least two fewer.
         */
        boolean mustGiveWay(boolean hasWaiters) {
            synchronized (SharedLimit.this) {
                Share first = firstInLine();
                boolean yields = shortfall() > 0
                        && (!hasWaiters
                                || totalHeld - totalClosing > maxTotal
                                || (first != null && first != this && first.hasClearlyFewerThan(kept())));
                if (yields) {
                    set(held, closing + 1, lacking);
                }
                return yields;
            }
        }

        /** Room that is about to come free counts as this pool's already. */
        private boolean hasClearlyFewerThan(int connections) {
            int expected = kept() + totalClosing + Math.max(0, maxTotal - totalHeld);
            return expected == 0 || expected + 2 <= connections;
        }

        private int kept() {
            return held - closing;
        }

        private void set(int nowHeld, int nowClosing, int nowLacking) {
            boolean unused = nowHeld > 0 ? holders.add(this) : holders.remove(this);
            unused = nowLacking > 0 ? starved.add(this) : starved.remove(this);
            totalHeld += nowHeld - held;
            totalClosing += nowClosing - closing;
            totalLacking += nowLacking - lacking;
            held = nowHeld;
            closing = nowClosing;
            lacking = nowLacking;
            recount();
        }
    }
}
