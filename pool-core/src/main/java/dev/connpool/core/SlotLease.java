package dev.connpool.core;

/**
 * The lease of one slot. It is allocated at one site and never stored by the pool, so where it stays inside the
 * borrower's method the JIT removes both the object and its monitor.
 */
final class SlotLease<C> implements Lease<C> {
    private final SlotPool<C> pool;
    private final Slot<C> slot;

    /** Worked out now, so that a return from another thread need not fetch the slot's cache line twice. */
    private final long plainReturn;

    private boolean ended;

    SlotLease(SlotPool<C> pool, Slot<C> slot) {
        this.pool = pool;
        this.slot = slot;
        this.plainReturn = slot.plainReturn();
    }

    @Override
    public C get() {
        if (ended || slot.isRevoked()) {
            throw pool.leaseEnded(ended);
        }
        return slot.connection;
    }

    @Override
    public boolean isBrokenBy(Throwable failure) {
        return ended || pool.isBroken(slot, failure);
    }

    @Override
    public void discard() {
        if (end()) {
            pool.discard(slot);
        }
    }

    @Override
    public void close() {
        if (end()) {
            pool.giveBack(slot, plainReturn);
        }
    }

    /** True for exactly one caller, which is what lets a return be a plain store instead of a CAS. */
    private synchronized boolean end() {
        boolean first = !ended;
        ended = true;
        return first;
    }
}
