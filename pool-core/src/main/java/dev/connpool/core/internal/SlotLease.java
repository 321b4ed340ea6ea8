package dev.connpool.core.internal;

import dev.connpool.core.Lease;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * The lease of one slot. It is allocated at one site and never stored by the pool, so where it stays inside the
 * borrower's method the JIT removes both the object and its monitor.
 */
final class SlotLease<C> implements Lease<C> {
    private static final VarHandle ENDED = Handles.of(MethodHandles.lookup(), "ended", boolean.class);

    private final DefaultPool<C> pool;
    private final Slot<C> slot;

    /** Worked out now, so that a return from another thread need not fetch the slot's cache line twice. */
    private final long fastReleaseWord;

    private boolean ended;

    /** The last failure that was judged was the borrower's own, and says nothing about other connections. */
    private boolean ownFailure;

    SlotLease(DefaultPool<C> pool, Slot<C> slot) {
        this.pool = pool;
        this.slot = slot;
        this.fastReleaseWord = slot.fastReleaseWord();
    }

    @Override
    public C get() {
        if (ended || slot.isRevoked()) {
            throw pool.leaseEnded(ended);
        }
        return slot.connection;
    }

    @Override
    public boolean isEvicted() {
        return slot.has(Slot.EVICTED);
    }

    @Override
    public void expectLongUse() {
        if (!ended) {
            slot.longUse = slot.activity();
        }
    }

    @Override
    public void reportLeak() {
        long activity = slot.activity();
        if (!ended) {
            pool.state.reportLeak(slot, activity);
        }
    }

    @Override
    public boolean isBrokenBy(Throwable failure) {
        if (ended) {
            return true;
        }
        Damage damage = pool.judge(slot, failure);
        if (damage != Damage.NONE) {
            ownFailure = damage == Damage.THIS_CONNECTION;
        }
        return damage != Damage.NONE;
    }

    @Override
    public boolean discardIfStale(Throwable failure) {
        boolean stale = !ended && pool.judge(slot, failure) == Damage.MAYBE_ALL;
        if (stale) {
            end(Damage.MAYBE_ALL_AND_RETRYING);
        }
        return stale;
    }

    @Override
    public void discard() {
        end(ownFailure ? Damage.THIS_CONNECTION : Damage.MAYBE_ALL);
    }

    @Override
    public void replace() {
        end(Damage.THIS_CONNECTION);
    }

    @Override
    public void close() {
        if (markEnded()) {
            try {
                pool.release(slot, fastReleaseWord);
            } catch (VirtualMachineError e) {
                slot.lost = true;
                pool.state.needsRepair = true;
                throw e;
            }
        }
    }

    private void end(Damage damage) {
        if (markEnded()) {
            try {
                pool.discard(slot, damage);
            } catch (VirtualMachineError e) {
                slot.lost = true;
                pool.state.needsRepair = true;
                throw e;
            }
        }
    }

    /**
     * True for exactly one caller, which is what lets a return be a plain store. The JIT can remove a monitor but not a CAS,
     * while a monitor that stays costs two. A connection that needs a reset is as a rule lent through a guard object, which
     * keeps the lease, so there the CAS is cheaper.
     */
    private boolean markEnded() {
        if (pool.resetsConnections()) {
            return ENDED.compareAndSet(this, false, true);
        }
        synchronized (this) {
            boolean first = !ended;
            ended = true;
            return first;
        }
    }
}
