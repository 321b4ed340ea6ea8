package dev.connpool.core;

/** What the pool has noted about one slot. Guarded by the pool's lock; times are readings of the pool's clock. */
final class SlotHistory {
    /** {@link Slot#activity} at the last tick. */
    long activity;

    /** The tick that first saw that activity: the start of the present lease or idle spell, rounded up. */
    long unchangedSince;

    long checkedAt;
    long expiresAt;

    /** The tick that first saw the present reset running. */
    long resettingSince;

    boolean resetSeen;
    boolean leakReported;

    /** Held by the pool until a check has passed. */
    boolean unchecked;

    /** Its successor is being opened. */
    boolean beingReplaced;

    /** Meaningful once the slot is {@link Slot#RETIRING}. */
    CloseReason closeReason = CloseReason.SHUTDOWN;
}
