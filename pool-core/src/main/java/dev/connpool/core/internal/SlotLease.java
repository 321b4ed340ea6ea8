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
    public void expectLongUse() {
        if (!ended) {
            slot.longUse = slot.activity();
        }
    }

    @Override
    public void expectSameThread() {
        if (!ended) {
            slot.expectSameThread();
        }
    }

    /** It goes to a future, so the thread that borrowed it is not its holder. */
    void forgetThread() {
        slot.borrowedBy(null);
    }

    @Override
    public void reportLeak() {
        long activity = slot.activity();
        if (!ended) {
            pool.state.update(() -> pool.state.housekeeper.reportLeak(slot, activity));
        }
    }

    @Override
    public boolean isBrokenBy(Throwable failure) {
        return ended || pool.judge(slot.connection, failure) != Damage.NONE;
    }

    @Override
    public boolean discardIfStale(Throwable failure) {
        boolean stale = pool.isStale(this, failure);
        if (stale) {
            pool.distrustAll();
            discard();
        }
        return stale;
    }

    @Override
    public void discard() {
        end(Damage.MAYBE_ALL);
    }

    @Override
    public void discard(Throwable failure) {
        end(pool.isStale(this, failure) ? Damage.MAYBE_ALL : Damage.THIS_CONNECTION);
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
