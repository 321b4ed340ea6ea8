package dev.connpool.core.internal.balance;

import dev.connpool.core.Lease;

/** A lease that counts as load on its server, and whose length is a sample of that server's latency. */
final class MemberLease<K, C> implements Lease<C> {
    private static final long UNTIMED = Long.MIN_VALUE;

    final Router<K, C> router;
    final Member<K, C> member;

    private final Lease<C> lease;
    private final long since;
    private boolean ended;

    MemberLease(Router<K, C> router, Member<K, C> member, Lease<C> lease) {
        this.router = router;
        this.member = member;
        this.lease = lease;
        this.since = member.timesNextLease() ? router.now() : UNTIMED;
        member.endpoint.begin();
    }

    @Override
    public C get() {
        return lease.get();
    }

    @Override
    public boolean isBrokenBy(Throwable failure) {
        return lease.isBrokenBy(failure);
    }

    @Override
    public void expectLongUse() {
        lease.expectLongUse();
    }

    @Override
    public void reportLeak() {
        lease.reportLeak();
    }

    @Override
    public boolean isEvicted() {
        return lease.isEvicted();
    }

    @Override
    public void discard() {
        if (isHeld() && stopCounting()) {
            member.discarded(heldNanos());
        }
        lease.discard();
    }

    @Override
    public boolean discardIfStale(Throwable failure) {
        boolean held = isHeld();
        boolean stale = lease.discardIfStale(failure);
        if (stale && held && stopCounting()) {
            member.discarded(heldNanos());
            router.expectRetry(member);
        }
        return stale;
    }

    @Override
    public void close() {
        if (isHeld() && stopCounting() && since != UNTIMED) {
            member.returned(heldNanos());
        }
        lease.close();
    }

    /** False also if the pool has taken the connection away, which {@link Member#closed} has counted. */
    private boolean isHeld() {
        try {
            return !ended && lease.get() != null;
        } catch (IllegalStateException takenAway) {
            return false;
        }
    }

    /** True for exactly one caller. */
    private boolean stopCounting() {
        synchronized (this) {
            if (ended) {
                return false;
            }
            ended = true;
        }
        member.endpoint.end();
        return true;
    }

    private long heldNanos() {
        return since == UNTIMED ? 0 : router.now() - since;
    }
}
